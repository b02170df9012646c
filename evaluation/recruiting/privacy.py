"""Removing the recruiter's ids from submissions and from the ledger."""

from contextlib import suppress

from django.db import transaction
from django.db.models import F, Q, QuerySet

from evaluation.collection.claims import lock_study
from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.errors import Refused
from evaluation.models import Participant, Study
from evaluation.models.recruiting import SEALED, Action, Submission, fingerprint
from evaluation.recruiting.accounts import accuracy_bonus_due, owed
from hits.recruiter import Status


def never_started(submissions: QuerySet[Submission]) -> QuerySet[Submission]:
    """The submissions, not yet erased, of people who declined, were turned away or never came."""
    return submissions.filter(participation=None).exclude(external_id="")


def never_started_by(project_id: int, own_id: str) -> list[Submission]:
    """`own_id` is the recruiter's id for the person, or for the submission."""
    rows = never_started(Submission.objects.filter(recruitment__study__project=project_id))
    return [
        row
        for row in rows
        if own_id == row.external_id or row.fingerprint == fingerprint(row.external_id, own_id)
    ]


@transaction.atomic
def erase_unstarted(*, study: Study, own_id: str, actor: Actor = COMMAND) -> None:
    """Erase, from the whole project, the submissions that this person never started."""
    if submissions := never_started_by(study.project_id, own_id):
        forget_submissions(submissions)
        audit(actor, "Erased submissions that were never started.", study)


@transaction.atomic
def forget_recruiter_ids(participant: Participant) -> None:
    """Afterwards `external_id` equals the pseudonym, which is how a forgotten person is known."""
    started = Submission.objects.filter(participation__participant=participant)
    forget_submissions(
        [*started, *never_started_by(participant.project_id, participant.external_id)]
    )
    participant.external_id = participant.pseudonym
    participant.save(update_fields=["external_id"])


@transaction.atomic
def forget_submissions(submissions: list[Submission]) -> None:
    """Erase all their ids, or refuse. The ledger keeps its amounts, and loses reasons and notes."""
    for row in sorted(submissions, key=lambda row: row.recruitment.study_id):
        lock_study(row.recruitment.study_id)
        row.refresh_from_db()
        if row.external_id:
            _require_settled(row)
        row.actions.update(reason="", note="")
        row.external_id, row.fingerprint = "", row.recruitment.sealed(row.fingerprint)
        row.check_due, row.bonuses_missing = None, 0
        row.save()


def forget_each_settled(submissions: QuerySet[Submission]) -> None:
    for row in list(submissions):
        with suppress(Refused):
            forget_submissions([row])


def finish_forgetting() -> None:
    """Erase the ids that were stored again for a review, and seal what 0.1.0 left unsealed."""
    erased = Q(participation__participant__external_id=F("participation__participant__pseudonym"))
    unsealed = Submission.objects.exclude(fingerprint__startswith=SEALED)
    forget_each_settled(unsealed.filter(erased | Q(external_id="")))


def _require_settled(row: Submission) -> None:
    study, label = row.recruitment.study, row.recruitment.recruiter.label
    unsettled = Q(state__in=Action.UNFINISHED) | Q(state=Action.State.FAILED, dismissed=False)
    if row.actions.filter(unsettled, kind__in=Action.TO_A_PERSON).exists():
        raise Refused(
            f"A message to {row} in {study} is not sent yet. Wait a moment, or see its Payments "
            "page."
        )
    debts = [owed(row.recruitment), accuracy_bonus_due(row.recruitment)]
    if (
        any(each.filter(pk=row.pk).exists() for each in debts)
        or row.actions.filter(unsettled).exists()
    ):
        raise Refused(
            f"{row} is still owed money in {study}. Settle that on its Payments page first: "
            "without their ids they cannot be paid."
        )
    if row.status == Status.SUBMITTED:
        raise Refused(
            f"{row}'s submission to {study} is awaiting review. Decide it on the Payments page "
            "first."
        )
    if row.status == Status.ACTIVE:
        raise Refused(
            f"{row} still holds a place in {study} on {label}. Erase them once they have "
            "finished and been paid, returned it, or run out of time."
        )

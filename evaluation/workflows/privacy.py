"""Giving someone their data, erasing it, and forgetting ids when their time is up."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from analysis.export import csv_lines
from evaluation.collection.quality import locked, refill
from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.core.bulk import turn
from evaluation.errors import Refused
from evaluation.models import Participant, Participation, Project, Study
from evaluation.models.recruiting import Submission
from evaluation.models.studies import unguessable
from evaluation.recruiting.invitations import revoke_invitation_of
from evaluation.recruiting.privacy import (
    finish_forgetting,
    forget_each_settled,
    forget_recruiter_ids,
    never_started,
)
from evaluation.reports.evidence import flag_evidence, unrelated_people
from evaluation.reports.prepared import discard
from evaluation.studies.events import record_erasure
from hits.money import to_decimal


def known_id(participant: Participant) -> str | None:
    """The id that the person came with, while we have it."""
    kept = participant.identified and participant.external_id != participant.pseudonym
    return participant.external_id if kept else None


def people_lines(study: Study) -> Iterable[str]:
    """The one file with people's own ids, to check their codes against."""
    participations = study.participations.select_related("participant").order_by("pk")
    has_bonus, unrelated = bool(study.design.bonus), unrelated_people(study)
    return csv_lines(
        [
            "worker",
            "id",
            "status",
            "answers",
            "completion_code",
            "flags",
            "exclusion",
            "source",
            *["bonus"] * has_bonus,
            "evidence",
        ],
        (
            [
                each.participant.pseudonym,
                known_id(each.participant),
                each.state,
                each.answered,
                each.completion_code if each.finished_at else None,
                " ".join(evidence),
                each.exclusion_reason,
                "simulated" if study.simulated else "person",
                *[to_decimal(each.bonus)] * has_bonus,
                " ".join(f"{flag}: {text}" for flag, text in evidence.items() if text),
            ]
            for each in participations.iterator()
            for evidence in [flag_evidence(each, unrelated)]
        ),
    )


def personal_data(participant: Participant) -> dict[str, Any]:
    """All that the project's studies hold on one person. It names no condition."""
    fields = ["state", "started_at", "finished_at", "responses", "flags", "exclusion_reason"]
    fields += ["evidence", "signals"]
    return {
        "pseudonym": participant.pseudonym,
        "recruiter": participant.recruiter,
        "id": known_id(participant),
        "simulated": participant.simulated,
        "studies": [
            {
                "study": each.study.design.words["title"],
                **{field: getattr(each, field) for field in fields},
                **_pay_data(each),
                "answers": list(
                    each.answers.order_by("pk").values(
                        "values", "page_ms", "server_ms", "signals", "created_at"
                    )
                ),
            }
            for each in participant.participations.select_related("study").order_by("pk")
        ],
    }


def _pay_data(participation: Participation) -> dict[str, Any]:
    data: dict[str, Any] = {}
    if participation.study.design.bonus:
        data["bonus"] = to_decimal(participation.bonus)
    if submission := Submission.objects.filter(participation=participation).first():
        lines = submission.actions.values("kind", "state", "amount", "reason", "note", "created_at")
        data["submission"] = submission.external_id
        data["ledger"] = [{**line, "amount": to_decimal(line["amount"])} for line in lines]
    return data


@transaction.atomic
def erase_participant(*, participant: Participant, actor: Actor = COMMAND) -> None:
    """Remove their answers and ids from every study of the project, and free their blocks.

    An empty participation stays, so that the accounts and the participant flow still add up.
    """
    participations = [locked(each) for each in participant.participations.order_by("study", "pk")]
    if any(each.state != Participation.State.ERASED for each in participations):
        audit(actor, "Erased a person's data.", participant.project, participant.pseudonym)
    for each in participations:
        revoke_invitation_of(participant, each.study)
    forget_recruiter_ids(participant)
    for each in participations:
        each.answers.all().delete()
        each.state, each.token = Participation.State.ERASED, unguessable()
        each.answered, each.bonus, each.responses, each.flags = 0, 0, {}, []
        each.completion_code, each.exclusion_reason, each.excluded_by_rule = "", "", False
        each.evidence, each.signals = {}, []
        each.save()
        record_erasure(each)
        refill(each.block_id)
        # A kept report counts their answers, and may quote why they were excluded.
        for report in each.study.prepared_reports.all():
            discard(report)


def forget_expired_ids() -> None:
    finish_forgetting()
    for project in Project.objects.exclude(retention_days=None):
        cutoff = timezone.now() - timedelta(days=project.retention_days or 0)
        recent = Study.objects.filter(Q(closed_at=None) | Q(closed_at__gt=cutoff), project=project)
        due = (
            Participant.objects.filter(project=project)
            .exclude(external_id=F("pseudonym"))
            .exclude(participations__study__in=recent)
            .exclude(participations__state=Participation.State.WORKING)
        )
        for participant in list(due):
            # Someone who is still owed money stays known until they are paid.
            with suppress(Refused), turn():
                forget_recruiter_ids(participant)
        submissions = Submission.objects.filter(recruitment__study__project=project)
        forget_each_settled(never_started(submissions.exclude(recruitment__study__in=recent)))

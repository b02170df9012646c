from django.db import transaction
from django.db.models import Q

from evaluation.errors import Refused
from evaluation.models import Participant
from evaluation.models.recruiting import Action, Recruitment, Submission
from evaluation.participants.claims import lock_study
from evaluation.recruiting.accounts import owed
from hits.recruiter import Status


@transaction.atomic
def forget_recruiter_ids(participant: Participant) -> None:
    """Afterwards `external_id` equals the pseudonym, which is how a forgotten person is known.

    The ledger keeps its amounts, and loses the ids and words that could lead to the person.
    """
    theirs = Submission.objects.filter(participation__participant=participant)
    lines = Action.objects.filter(submission__in=theirs)
    unsettled = Q(state__in=Action.UNFINISHED) | Q(state=Action.State.FAILED, dismissed=False)
    for recruitment in Recruitment.objects.filter(submissions__in=theirs).order_by("study"):
        lock_study(recruitment.study_id)
        if (owed(recruitment) & theirs).exists() or lines.filter(unsettled).exists():
            raise Refused(
                f"{participant} is still owed money in {recruitment.study}. Settle that on its "
                "Payments page first: without their ids they cannot be paid."
            )
        if theirs.filter(recruitment=recruitment, status=Status.SUBMITTED).exists():
            raise Refused(
                f"{participant}'s submission to {recruitment.study} is awaiting review. Decide it "
                "on the Payments page first."
            )
    lines.update(reason="", note="")
    theirs.update(external_id="", check_due=None, bonuses_missing=0)
    participant.external_id = participant.pseudonym
    participant.save(update_fields=["external_id"])

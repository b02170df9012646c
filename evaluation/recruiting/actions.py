"""Adding a person's action to the ledger, for a worker to send."""

from django.utils import timezone

from evaluation.errors import Refused
from evaluation.models.recruiting import Action, Recruitment, Submission

State = Action.State
MAX_REASON = 1000


def plan_action(row: Submission, purpose: str, **fields: object) -> None:
    """Reuses the action with this purpose, if there is one. Callers check that it had failed."""
    fresh = {"state": State.PLANNED, "dismissed": False, "note": "", "due_at": timezone.now()}
    Action.objects.update_or_create(
        recruitment_id=row.recruitment_id, submission=row, purpose=purpose, defaults=fresh | fields
    )
    if purpose in Action.REWARD_PURPOSES:
        replaced = row.actions.filter(purpose__in=Action.REWARD_PURPOSES, state=State.FAILED)
        replaced.update(dismissed=True)


def sendable_reason(
    recruitment: Recruitment, reason: str, shortest: int = 1, noun: str = "reason"
) -> str:
    if problem := recruitment.recruiter.text_problem(reason):
        raise Refused(problem)
    return checked_reason(reason, shortest, noun)


def checked_reason(reason: str, shortest: int = 1, noun: str = "reason") -> str:
    reason = reason.strip()
    if not shortest <= len(reason) <= MAX_REASON or "\0" in reason:
        raise Refused(
            f"Give a {noun} of {shortest} to {MAX_REASON:,} characters. This has {len(reason):,}."
        )
    return reason

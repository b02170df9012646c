"""Deciding about failed and unknown actions, and comparing the ledger with the recruiter's."""

from datetime import timedelta

from django.utils import timezone

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.errors import AlreadyDone, Refused
from evaluation.models.recruiting import Action, Recruitment
from evaluation.recruiting.accounts import (
    require_room,
    reward_actions,
)
from evaluation.recruiting.locks import locked
from evaluation.recruiting.records import (
    PAID_UNSEEN,
    RECORD_LAG,
    match_found_bonus,
)
from hits.recruiter import Status

Kind, State = Action.Kind, Action.State


def resolve(
    *, recruitment: Recruitment, action_id: int, decision: str, actor: str = COMMAND
) -> None:
    """Decide about an action that failed (retry, dismiss) or is unknown (paid, unpaid)."""
    with locked(recruitment):
        if not (action := recruitment.actions.filter(pk=action_id).first()):
            raise Refused(f"This study's ledger has no line {action_id}.")
        if action.dismissed or decision not in decisions_for(action):
            if _stands_as_decided(action, decision):
                raise AlreadyDone("That decision is already in the ledger.")
            raise Refused("That line no longer needs this decision. Look at the ledger again.")
        if decision == "unpaid" and action.sent_at and action.sent_at > timezone.now() - RECORD_LAG:
            raise Refused(
                f"A payment can take {RECORD_LAG // timedelta(minutes=1)} minutes to show on the "
                "recruiter's record. Look again after that."
            )
        if decision == "retry" and action.submission:
            _check_retry(recruitment, action)
        if decision == "paid" and action.note == PAID_UNSEEN:
            match_found_bonus(recruitment, action)
        if decision == "dismiss":
            action.dismissed = True
        else:
            action.state = State.CONFIRMED if decision == "paid" else State.PLANNED
        action.note, action.due_at = f"{action.note} {actor} chose: {decision}.", timezone.now()
        action.save()
        audit(
            actor, "Decided about a line of the ledger.", recruitment.study, f"{action}: {decision}"
        )
        recruitment.wake()


def decisions_for(action: Action) -> dict[str, str]:
    if action.state == State.FAILED:
        # A study needs its listing, so a listing's action can be retried but not dismissed.
        is_needed = action.kind in Action.OF_THE_LISTING
        return {"retry": "Try again"} | ({} if is_needed else {"dismiss": "Leave it"})
    if action.state == State.UNKNOWN and action.kind == Kind.BONUS:
        return {"paid": "It was paid", "unpaid": "It was not paid: send it again"}
    if action.state == State.CONFIRMED and action.purpose in (Action.LATE_REWARD, Action.OUTSIDE):
        return {"dismiss": "Noted"}
    return {}


def request_check(*, recruitment: Recruitment, actor: Actor = COMMAND) -> None:
    """Compare every person's approval and bonuses with the recruiter's record."""
    with locked(recruitment):
        unchecked = recruitment.submissions.exclude(status=Status.ACTIVE).filter(check_due=None)
        if unchecked.update(check_due=timezone.now()):
            audit(actor, "Compared the ledger with the recruiter's records.", recruitment.study)
        recruitment.wake()


def _stands_as_decided(action: Action, decision: str) -> bool:
    if decision == "dismiss":
        return action.dismissed
    if decision == "paid":
        return action.state == State.CONFIRMED
    return decision in ("retry", "unpaid") and action.state not in (State.FAILED, State.UNKNOWN)


def _check_retry(recruitment: Recruitment, action: Action) -> None:
    settled = recruitment.submissions.filter(reward_actions(*Action.LIVE), actions=action)
    if action.purpose in Action.REWARD_PURPOSES and settled.exists():
        raise Refused("Their reward has been dealt with in another way since. Leave this line.")
    if action.kind == Kind.BONUS:
        require_room(recruitment, action.amount + action.fees)

"""Approving or rejecting each person's work. A worker sends what these plan."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from evaluation.core.audit import COMMAND, audit
from evaluation.core.bulk import batches, turn
from evaluation.errors import AlreadyDone, Refused
from evaluation.models import Participation
from evaluation.models.recruiting import Action, Recruitment, Submission
from evaluation.recruiting.accounts import (
    owed,
    require_room,
    reward_actions,
    unreserved,
)
from evaluation.recruiting.actions import checked_reason, plan_action, sendable_reason
from evaluation.recruiting.locks import locked
from evaluation.recruiting.records import (
    approval_amounts,
)
from hits.recruiter import Status

Kind, State = Action.Kind, Action.State
BY_RULE = "rule"
APPROVALS_A_TURN = 100
_CATEGORIES = {
    "failed_checks": "failed_check",
    "speeding": "too_quickly",
    "identical": "low_effort",
}
LATE = "Your reward for the study, which you finished after its time limit. Thank you."


def awaiting_review(recruitment: Recruitment) -> QuerySet[Submission]:
    submitted = recruitment.submissions.filter(status=Status.SUBMITTED).exclude(external_id="")
    return submitted.exclude(reward_actions(*Action.LIVE))


def finished_and_waiting(recruitment: Recruitment) -> list[int]:
    finished = awaiting_review(recruitment).filter(participation__finished_at__isnull=False)
    return list(finished.values_list("pk", flat=True))


def late_and_unpaid(recruitment: Recruitment) -> QuerySet[Submission]:
    gone = owed(recruitment).filter(status__in=Submission.GONE)
    return gone.exclude(reward_actions(*Action.LIVE))


def covered_by_rule(recruitment: Recruitment) -> Q:
    finished = Q(participation__finished_at__isnull=False)
    rules = {"finished": finished, "unflagged": finished & Q(participation__flags=[])}
    # Whoever leaves early was promised their full pay.
    withdrew = Q(participation__state=Participation.State.WITHDRAWN)
    return withdrew | rules.get(recruitment.parsed_settings.approve, Q(pk=None))


def pay_by_rule(recruitment: Recruitment) -> None:
    """Approve whom the study's rule covers. An approval that failed waits for a researcher."""
    while not _pay_some_by_rule(recruitment):
        pass


def _pay_some_by_rule(recruitment: Recruitment) -> bool:
    """True once nobody is left."""
    with turn(), locked(recruitment):
        untried = covered_by_rule(recruitment) & ~reward_actions(State.FAILED)
        waiting = list(awaiting_review(recruitment).filter(untried)[:APPROVALS_A_TURN])
        for row in waiting:
            _plan_approval(recruitment, row, BY_RULE)
        if len(waiting) == APPROVALS_A_TURN:
            return False
        if recruitment.recruiter.knows_unsubmitted:
            for row in late_and_unpaid(recruitment).filter(untried, status=Status.TIMED_OUT):
                if recruitment.place_budget <= unreserved(recruitment):
                    _plan_late_reward(recruitment, row, BY_RULE)
    return True


def people_named(recruitment: Recruitment, names: Iterable[str]) -> list[int]:
    """Find submissions by the recruiter's id, or all of a person's by their pseudonym."""
    rows = list(recruitment.submissions.select_related("participation__participant"))
    found = []
    for name in names:
        if not (theirs := [row.pk for row in rows if name and name in (str(row), row.external_id)]):
            raise Refused(f"This study has no person or submission {name!r}.")
        found += theirs
    return list(dict.fromkeys(found))


def approve(*, recruitment: Recruitment, people: Iterable[int], actor: str = COMMAND) -> int:
    """Returns how many are newly paid."""
    total = 0
    for batch in batches(people, APPROVALS_A_TURN):
        with turn():
            if count := plan_rewards(recruitment, batch, actor):
                audit(actor, "Approved submissions.", recruitment.study, f"{count:,} of them")
        total += count
    return total


def plan_rewards(recruitment: Recruitment, people: Iterable[int], actor: str) -> int:
    """Someone who finished late gets their reward as a bonus."""
    with locked(recruitment):
        chosen = set(people)
        ids = chosen.intersection(awaiting_review(recruitment).values_list("pk", flat=True))
        waiting = list(recruitment.submissions.filter(pk__in=ids))
        late = [row for row in late_and_unpaid(recruitment) if row.pk in chosen]
        if late and not recruitment.recruiter.knows_unsubmitted:
            label = recruitment.recruiter.label
            raise Refused(f"{label} has no submission from {late[0]}, so it cannot pay them.")
        if late:
            require_room(recruitment, len(late) * recruitment.place_budget)
        for row in waiting:
            _plan_approval(recruitment, row, actor)
        for row in late:
            _plan_late_reward(recruitment, row, actor)
        recruitment.wake()
        return len(waiting) + len(late)


def reject(
    *, recruitment: Recruitment, person: int, reason: str, category: str = "", actor: str = COMMAND
) -> None:
    """Without a `category`, the recruiter gets the one that the person's record suggests."""
    client = recruitment.recruiter
    reason = sendable_reason(recruitment, reason, client.shortest_rejection)
    if category and category not in client.rejection_categories:
        known = ", ".join(client.rejection_categories) or "none"
        raise Refused(f"{client.label} has no category {category!r}. It has {known}.")
    with locked(recruitment):
        _refuse_repeat(recruitment, person, Action.REJECTION)
        if not (row := awaiting_review(recruitment).filter(pk=person).first()):
            raise Refused("Only work that is awaiting review can be rejected.")
        if row.participation and row.participation.state == Participation.State.WITHDRAWN:
            raise Refused(f"{row} left the study early, and was promised their full pay.")
        category = category or likeliest_category(row)
        plan_action(
            row, Action.REJECTION, kind=Kind.REJECT, reason=reason, category=category, by=actor
        )
        audit(actor, "Rejected a submission.", recruitment.study, str(row))
        recruitment.wake()


def likeliest_category(row: Submission) -> str:
    if not (row.participation and row.participation.finished_at):
        return "no_data"
    flags = row.participation.flags
    return next((category for flag, category in _CATEGORIES.items() if flag in flags), "other")


def settle_outside(
    *, recruitment: Recruitment, person: int, note: str, actor: str = COMMAND
) -> None:
    """Record what was done for someone whom the recruiter cannot pay."""
    note = checked_reason(note)
    with locked(recruitment):
        _refuse_repeat(recruitment, person, Action.OUTSIDE)
        if not (row := late_and_unpaid(recruitment).filter(pk=person).first()):
            raise Refused("Only someone who is owed, and has no submission to approve, fits here.")
        plan_action(
            row, Action.OUTSIDE, kind=Kind.OUTSIDE, state=State.CONFIRMED, reason=note, by=actor
        )
        audit(actor, "Recorded a payment made another way.", recruitment.study, str(row))


def _refuse_repeat(recruitment: Recruitment, person: int, purpose: str) -> None:
    if recruitment.actions.filter(submission=person, purpose=purpose, state__in=Action.LIVE):
        raise AlreadyDone("That decision is already in the ledger.")


def _plan_approval(recruitment: Recruitment, row: Submission, actor: str) -> None:
    plan_action(row, Action.APPROVAL, kind=Kind.APPROVE, by=actor, **approval_amounts(recruitment))


def _plan_late_reward(recruitment: Recruitment, row: Submission, actor: str) -> None:
    amounts = approval_amounts(recruitment)
    plan_action(row, Action.LATE_REWARD, kind=Kind.BONUS, reason=LATE, by=actor, **amounts)

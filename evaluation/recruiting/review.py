"""Deciding who is paid what. These only write ledger lines; a worker sends them."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.errors import AlreadyDone, Refused
from evaluation.models import Participation
from evaluation.models.recruiting import Action, Recruitment, Submission
from evaluation.recruiting.accounts import (
    most_fees,
    owed,
    require_room,
    reward_actions,
    shortfall,
    unreserved,
)
from evaluation.recruiting.locks import locked
from evaluation.recruiting.records import (
    PAID_UNSEEN,
    RECORD_LAG,
    approval_amounts,
    match_found_bonus,
)
from hits.recruiter import Status

Kind, State = Action.Kind, Action.State
BY_RULE = "rule"
MAX_REASON = 1000
# A shortfall of up to a twentieth of the reward is within the noise of a median.
SMALLEST_TOP_UP_PARTS = 20
_TOP_UP_TO = "top-up to "
_CATEGORIES = {
    "failed_checks": "failed_check",
    "speeding": "too_quickly",
    "identical": "low_effort",
}
_PAY_FIRST = "A bonus goes only to people whose reward is paid. Approve them first."
TOP_UP = "The study took longer than we expected. This makes up the hourly rate that we offered."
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


def paid_people(recruitment: Recruitment) -> QuerySet[Submission]:
    late = Action.objects.filter(
        submission=OuterRef("pk"), purpose=Action.LATE_REWARD, state=State.CONFIRMED
    )
    paid = recruitment.submissions.filter(Q(status=Status.APPROVED) | Exists(late))
    return paid.exclude(external_id="")


def covered_by_rule(recruitment: Recruitment) -> Q:
    finished = Q(participation__finished_at__isnull=False)
    rules = {"finished": finished, "unflagged": finished & Q(participation__flags=[])}
    # Whoever leaves early was promised their full pay.
    withdrew = Q(participation__state=Participation.State.WITHDRAWN)
    return withdrew | rules.get(recruitment.parsed_settings.approve, Q(pk=None))


def pay_by_rule(recruitment: Recruitment) -> None:
    """A rule only ever pays. What the recruiter refused is left for a person."""
    with locked(recruitment):
        untried = covered_by_rule(recruitment) & ~reward_actions(State.FAILED)
        for row in awaiting_review(recruitment).filter(untried):
            _plan_approval(recruitment, row, BY_RULE)
        if recruitment.recruiter.knows_unsubmitted:
            for row in late_and_unpaid(recruitment).filter(untried, status=Status.TIMED_OUT):
                if recruitment.place_cost <= unreserved(recruitment):
                    _plan_late_reward(recruitment, row, BY_RULE)


def people_named(recruitment: Recruitment, names: Iterable[str]) -> list[int]:
    """By pseudonym, which covers all of a person's goes, or by the recruiter's submission id."""
    rows = list(recruitment.submissions.select_related("participation__participant"))
    found = []
    for name in names:
        if not (theirs := [row.pk for row in rows if name and name in (str(row), row.external_id)]):
            raise Refused(f"This study has no person or submission {name!r}.")
        found += theirs
    return list(dict.fromkeys(found))


def approve(*, recruitment: Recruitment, people: Iterable[int], actor: str = COMMAND) -> int:
    """Returns how many are newly paid."""
    with transaction.atomic():
        if count := plan_rewards(recruitment, people, actor):
            audit(actor, "Approved submissions.", recruitment.study, f"{count:,} of them")
        return count


def plan_rewards(recruitment: Recruitment, people: Iterable[int], actor: str) -> int:
    """Someone who finished late gets their reward as a bonus."""
    with locked(recruitment):
        chosen = set(people)
        waiting = [row for row in awaiting_review(recruitment) if row.pk in chosen]
        late = [row for row in late_and_unpaid(recruitment) if row.pk in chosen]
        if late and not recruitment.recruiter.knows_unsubmitted:
            label = recruitment.recruiter.label
            raise Refused(f"{label} has no submission from {late[0]}, so it cannot pay them.")
        if late:
            require_room(recruitment, len(late) * recruitment.place_cost)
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
    reason = _fit_to_send(recruitment, reason, client.shortest_rejection)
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
        _plan(row, Action.REJECTION, kind=Kind.REJECT, reason=reason, category=category, by=actor)
        audit(actor, "Rejected a submission.", recruitment.study, str(row))
        recruitment.wake()


def likeliest_category(row: Submission) -> str:
    if not (row.participation and row.participation.finished_at):
        return "no_data"
    flags = row.participation.flags
    return next((category for flag, category in _CATEGORIES.items() if flag in flags), "other")


def bonus_recipients(recruitment: Recruitment, reason: str) -> list[int]:
    """Those who are paid, and have not had a bonus for this reason."""
    had = Action.objects.filter(
        submission=OuterRef("pk"), purpose=_bonus_purpose(reason), state__in=Action.LIVE
    )
    return list(paid_people(recruitment).exclude(Exists(had)).values_list("pk", flat=True))


@dataclass(frozen=True)
class BonusQuote:
    people: list[int]
    total: int
    summary: str


def quote_bonus(
    recruitment: Recruitment, *, chosen: list[int], amount: int, reason: str
) -> BonusQuote:
    """Who would really get it, and the most that it costs. Choosing nobody means everyone paid."""
    reason = _fit_to_send(recruitment, reason)
    paid = set(paid_people(recruitment).values_list("pk", flat=True))
    if not (wanted := set(chosen) or paid) or wanted - paid:
        raise Refused(_PAY_FIRST)
    if not (people := sorted(wanted & set(bonus_recipients(recruitment, reason)))):
        had = recruitment.actions.filter(submission__in=wanted, purpose=_bonus_purpose(reason))
        refusal = Refused if had.exclude(amount=amount).exists() else AlreadyDone
        raise refusal(
            "A bonus for this reason is already in the ledger for them. "
            "To pay a further one, give another reason."
        )
    total = most_for(recruitment, [amount] * len(people))
    summary = (
        f"{recruitment.money(amount)} each for {len(people):,} comes to at most "
        f"{recruitment.money(total)} with fees."
    )
    if left_out := len(wanted) - len(people):
        summary += f" Left out, because they have had a bonus for this reason: {left_out:,}."
    return BonusQuote(people, total, summary)


def give_bonus(
    *,
    recruitment: Recruitment,
    people: Iterable[int],
    amount: int,
    reason: str,
    actor: str = COMMAND,
) -> int:
    """All or none. A person gets one bonus for one reason, so asking twice pays once."""
    reason, chosen = _fit_to_send(recruitment, reason), set(people)
    if amount <= 0:
        raise Refused("A bonus has to be more than nothing.")
    with locked(recruitment):
        if chosen - set(paid_people(recruitment).values_list("pk", flat=True)):
            raise Refused(_PAY_FIRST)
        chosen &= set(bonus_recipients(recruitment, reason))
        rows = [row for row in paid_people(recruitment) if row.pk in chosen]
        fees = most_fees(recruitment, amount)
        if rows:
            require_room(recruitment, len(rows) * (amount + fees))
        for row in rows:
            purpose = _bonus_purpose(reason)
            _plan(row, purpose, kind=Kind.BONUS, amount=amount, fees=fees, reason=reason, by=actor)
        if rows:
            terms = f"{recruitment.money(amount)} each for {len(rows):,}"
            audit(actor, "Gave a bonus.", recruitment.study, terms)
        recruitment.wake()
        return len(rows)


def top_ups_due(recruitment: Recruitment) -> dict[int, int]:
    """What each paid person still lacks. The median moves, so there may be several rounds."""
    short, least = shortfall(recruitment), recruitment.offer["reward"] / SMALLEST_TOP_UP_PARTS
    if short <= least:
        return {}
    due = dict.fromkeys(paid_people(recruitment).values_list("pk", flat=True), short)
    had = recruitment.actions.filter(purpose__startswith=_TOP_UP_TO, state__in=Action.LIVE)
    for person, amount in had.filter(submission__in=due).values_list("submission", "amount"):
        due[person] -= amount
    return {person: amount for person, amount in due.items() if amount > least}


def most_for(recruitment: Recruitment, bonuses: Iterable[int]) -> int:
    return sum(amount + most_fees(recruitment, amount) for amount in bonuses)


def top_up(*, recruitment: Recruitment, confirmed: int, actor: str = COMMAND) -> int:
    """`confirmed` is the total that the researcher was shown."""
    with locked(recruitment):
        if not (due := top_ups_due(recruitment)):
            if recruitment.actions.filter(purpose__startswith=_TOP_UP_TO, state__in=Action.LIVE):
                raise AlreadyDone("No top-up is due any more: it is already in the ledger.")
            raise Refused("No top-up is due: everyone paid has about the hourly rate offered.")
        if confirmed != (total := most_for(recruitment, due.values())):
            raise Refused(f"The top-up now comes to {recruitment.money(total)}. Confirm that.")
        require_room(recruitment, total)
        purpose = f"{_TOP_UP_TO}{shortfall(recruitment)}"
        for row in recruitment.submissions.filter(pk__in=due):
            amounts = {"amount": due[row.pk], "fees": most_fees(recruitment, due[row.pk])}
            _plan(row, purpose, kind=Kind.BONUS, reason=TOP_UP, by=actor, **amounts)
        failed = recruitment.actions.filter(purpose__startswith=_TOP_UP_TO, state=State.FAILED)
        failed.filter(submission__in=due).update(dismissed=True)
        audit(actor, "Topped up the pay.", recruitment.study, f"at most {recruitment.money(total)}")
        recruitment.wake()
        return len(due)


def settle_outside(
    *, recruitment: Recruitment, person: int, note: str, actor: str = COMMAND
) -> None:
    """Record what was done for someone whom the recruiter cannot pay."""
    note = _checked(note)
    with locked(recruitment):
        _refuse_repeat(recruitment, person, Action.OUTSIDE)
        if not (row := late_and_unpaid(recruitment).filter(pk=person).first()):
            raise Refused("Only someone who is owed, and has no submission to approve, fits here.")
        _plan(row, Action.OUTSIDE, kind=Kind.OUTSIDE, state=State.CONFIRMED, reason=note, by=actor)
        audit(actor, "Recorded a payment made another way.", recruitment.study, str(row))


def resolve(
    *, recruitment: Recruitment, action_id: int, decision: str, actor: str = COMMAND
) -> None:
    """A person's word on a line that failed (retry, dismiss) or is unknown (paid, unpaid)."""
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


def _stands_as_decided(action: Action, decision: str) -> bool:
    if decision == "dismiss":
        return action.dismissed
    if decision == "paid":
        return action.state == State.CONFIRMED
    return decision in ("retry", "unpaid") and action.state not in (State.FAILED, State.UNKNOWN)


def decisions_for(action: Action) -> dict[str, str]:
    if action.state == State.FAILED:
        # A study cannot go on without its listing, so those lines are only ever tried again.
        return {"retry": "Try again"} | ({"dismiss": "Leave it"} if action.submission_id else {})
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


def _refuse_repeat(recruitment: Recruitment, person: int, purpose: str) -> None:
    if recruitment.actions.filter(submission=person, purpose=purpose, state__in=Action.LIVE):
        raise AlreadyDone("That decision is already in the ledger.")


def _check_retry(recruitment: Recruitment, action: Action) -> None:
    settled = recruitment.submissions.filter(reward_actions(*Action.LIVE), actions=action)
    if action.purpose in Action.REWARD_PURPOSES and settled.exists():
        raise Refused("Their reward has been dealt with in another way since. Leave this line.")
    if action.kind == Kind.BONUS:
        require_room(recruitment, action.amount + action.fees)


def _plan(row: Submission, purpose: str, **fields: object) -> None:
    """Callers make sure that any earlier line for this purpose failed; it is used again."""
    fresh = {"state": State.PLANNED, "dismissed": False, "note": "", "due_at": timezone.now()}
    Action.objects.update_or_create(
        recruitment_id=row.recruitment_id, submission=row, purpose=purpose, defaults=fresh | fields
    )
    if purpose in Action.REWARD_PURPOSES:
        replaced = row.actions.filter(purpose__in=Action.REWARD_PURPOSES, state=State.FAILED)
        replaced.update(dismissed=True)


def _plan_approval(recruitment: Recruitment, row: Submission, actor: str) -> None:
    _plan(row, Action.APPROVAL, kind=Kind.APPROVE, by=actor, **approval_amounts(recruitment))


def _plan_late_reward(recruitment: Recruitment, row: Submission, actor: str) -> None:
    amounts = approval_amounts(recruitment)
    _plan(row, Action.LATE_REWARD, kind=Kind.BONUS, reason=LATE, by=actor, **amounts)


def _bonus_purpose(reason: str) -> str:
    return f"bonus {hashlib.sha256(' '.join(reason.casefold().split()).encode()).hexdigest()}"


def _fit_to_send(recruitment: Recruitment, reason: str, shortest: int = 1) -> str:
    if problem := recruitment.recruiter.text_problem(reason):
        raise Refused(problem)
    return _checked(reason, shortest)


def _checked(reason: str, shortest: int = 1) -> str:
    reason = reason.strip()
    if not shortest <= len(reason) <= MAX_REASON or "\0" in reason:
        raise Refused(
            f"Give a reason of {shortest} to {MAX_REASON:,} characters. This has {len(reason):,}."
        )
    return reason

"""Bonuses, and the top-up that restores the hourly rate. A worker sends what these plan."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef

from evaluation.core.audit import COMMAND, audit
from evaluation.errors import AlreadyDone, Refused
from evaluation.models.recruiting import Action, Recruitment
from evaluation.recruiting.accounts import (
    accuracy_bonus_due,
    most_fees,
    paid_people,
    require_room,
    shortfall,
)
from evaluation.recruiting.actions import plan_action, sendable_reason
from evaluation.recruiting.locks import locked
from evaluation.recruiting.review import BY_RULE

Kind, State = Action.Kind, Action.State
# A shortfall of up to a twentieth of the reward is within the noise of a median.
SMALLEST_TOP_UP_PARTS = 20
_TOP_UP_TO = "top-up to "
_PAY_FIRST = "A bonus goes only to people whose reward is paid. Approve them first."
TOP_UP = "The study took longer than we expected. This makes up the hourly rate that we offered."
ACCURACY = "Your bonus for right answers in the study. Thank you."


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
    reason = sendable_reason(recruitment, reason)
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
    """Plan a bonus for all these people, or refuse. Asking twice with one reason pays once."""
    reason, chosen = sendable_reason(recruitment, reason), set(people)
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
            plan_action(
                row, purpose, kind=Kind.BONUS, amount=amount, fees=fees, reason=reason, by=actor
            )
        if rows:
            terms = f"{recruitment.money(amount)} each for {len(rows):,}"
            audit(actor, "Gave a bonus.", recruitment.study, terms)
        recruitment.wake()
        return len(rows)


def plan_accuracy_bonuses(recruitment: Recruitment) -> None:
    """Each takes the place of the money that was reserved for it, so it needs no further room."""
    with locked(recruitment):
        due = accuracy_bonus_due(recruitment).annotate(earned=F("participation__bonus"))
        for row in due:
            amounts = {"amount": row.earned, "fees": most_fees(recruitment, row.earned)}
            plan_action(
                row, Action.ACCURACY, kind=Kind.BONUS, reason=ACCURACY, by=BY_RULE, **amounts
            )


def top_ups_due(recruitment: Recruitment) -> dict[int, int]:
    """Cents owed, by submission. The median time can rise, so a further top-up may fall due."""
    short, least = shortfall(recruitment), recruitment.offer["reward"] / SMALLEST_TOP_UP_PARTS
    if short <= least:
        return {}
    due = dict.fromkeys(paid_people(recruitment).values_list("pk", flat=True), short)
    had = recruitment.actions.filter(purpose__startswith=_TOP_UP_TO, state__in=Action.LIVE)
    for person, amount in had.filter(submission__in=due).values_list("submission", "amount"):
        due[person] -= amount
    return {person: amount for person, amount in due.items() if amount > least}


def most_for(recruitment: Recruitment, bonuses: Iterable[int]) -> int:
    """The most that these bonuses can cost, with fees."""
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
            plan_action(row, purpose, kind=Kind.BONUS, reason=TOP_UP, by=actor, **amounts)
        failed = recruitment.actions.filter(purpose__startswith=_TOP_UP_TO, state=State.FAILED)
        failed.filter(submission__in=due).update(dismissed=True)
        audit(actor, "Topped up the pay.", recruitment.study, f"at most {recruitment.money(total)}")
        recruitment.wake()
        return len(due)


def _bonus_purpose(reason: str) -> str:
    return f"bonus {hashlib.sha256(' '.join(reason.casefold().split()).encode()).hexdigest()}"

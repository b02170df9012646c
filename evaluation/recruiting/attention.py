"""What needs a researcher's attention in a paid study, each with advice on what to do."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from django.utils import timezone

from evaluation.models.recruiting import Action, Recruitment, Submission
from evaluation.recruiting.accounts import (
    committed,
    median_seconds,
    money_summary,
    owed,
    reward_actions,
    unreserved,
)
from evaluation.recruiting.bonuses import most_for, top_ups_due
from evaluation.recruiting.listing import places_needed, wanted_state
from evaluation.recruiting.reconciliation import decisions_for
from evaluation.recruiting.records import PAID_UNSEEN
from evaluation.recruiting.review import awaiting_review, covered_by_rule, late_and_unpaid
from hits.recruiter import Status

State, Told = Action.State, Recruitment.Told
HAND_IN_WITHIN = timedelta(minutes=5)
NO_WORKER_AFTER = timedelta(minutes=5)


@dataclass(frozen=True)
class Alert:
    """`kind` says which remedy the page offers."""

    kind: str
    title: str
    advice: str
    action: Action | None = None
    people: list[Submission] = field(default_factory=list)
    cost: int = 0

    @property
    def decisions(self) -> dict[str, str]:
        return decisions_for(self.action) if self.action else {}


def needs_attention(recruitment: Recruitment) -> list[Alert]:
    parts = (_contact, _actions, _people, _places, _pay, _final_cost)
    return [alert for part in parts for alert in part(recruitment)]


def _contact(recruitment: Recruitment) -> Iterator[Alert]:
    if recruitment.problem:
        advice = f"{recruitment.problem} We keep trying, and nothing is lost meanwhile."
        yield Alert(
            "problem", f"The last contact with {recruitment.recruiter.label} failed", advice
        )
    stale, due = timezone.now() - NO_WORKER_AFTER, recruitment.due_at
    last = recruitment.tended_at or recruitment.confirmed_at
    if due and last and max(last, recruitment.sync_due) < stale and not recruitment.study.simulated:
        advice = "Start `studyplatform serve`; or, with a broker, a worker and the scheduler."
        yield Alert("problem", "Nothing is being published or paid", advice)


def _actions(recruitment: Recruitment) -> Iterator[Alert]:
    label = recruitment.recruiter.label
    troubled = recruitment.actions.filter(state__in=[State.FAILED, State.UNKNOWN], dismissed=False)
    for action in troubled.select_related("submission__participation__participant"):
        if action.state == State.FAILED:
            unpaid = " This is unpaid." if action.amount else ""
            advice = f"{action.note}{unpaid} Put the cause right, then try again."
            yield Alert("line", f"{action}: failed", advice, action)
        elif action.note == PAID_UNSEEN and action.submission:
            advice = (
                f"{action.note} It may be this one, paid by hand or before a backup was restored. "
                f"Open submission {action.submission.external_id} on {label}, and say which."
            )
            yield Alert("line", f"{action}: may be paid already", advice, action)
        elif action.kind == Action.Kind.BONUS and action.submission:
            advice = (
                f"{action.note} Sending it again could pay twice, so we keep reading {label}'s "
                f"record. If this stays, open submission {action.submission.external_id} there. "
                f"It was paid if its bonuses come to {recruitment.money(action.expected)}. "
                "Any other bonus for them waits until this is decided."
            )
            yield Alert("line", f"{action}: outcome unknown", advice, action)
        else:
            advice = f"{action.note} We are reading {label}'s record to find out; just wait."
            yield Alert("line", f"{action}: outcome unknown", advice, action)


def _people(recruitment: Recruitment) -> Iterator[Alert]:
    label = recruitment.recruiter.label
    waiting = awaiting_review(recruitment).select_related("participation__participant")
    in_hand = waiting.filter(covered_by_rule(recruitment), ~reward_actions(State.FAILED))
    listed = recruitment.actions.filter(state=State.FAILED, dismissed=False).exclude(
        submission=None
    )
    listed = listed.exclude(kind__in=Action.TO_A_PERSON)
    waiting = waiting.exclude(pk__in=in_hand).exclude(pk__in=listed.values("submission"))
    if people := list(waiting.filter(participation__finished_at__isnull=False)):
        advice = "They finished and are not paid yet. Approve them, or reject one with a reason."
        yield Alert("review", f"{len(people):,} awaiting your review", advice, people=people)
    if people := list(waiting.filter(participation__finished_at=None)):
        advice = (
            f"Each holds a place until they return it or you decide, and {label} approves them "
            "by itself in the end. Those who declined or were screened out were asked to return."
        )
        title = f"{len(people):,} submitted without finishing"
        yield Alert("review", title, advice, people=people)
    silent = owed(recruitment).filter(
        status=Status.ACTIVE, participation__finished_at__lt=timezone.now() - HAND_IN_WITHIN
    )
    if people := list(silent):
        advice = f"They cannot be paid until they submit on {label}, or run out of time there."
        title = f"{len(people):,} finished, and have not submitted"
        yield Alert("unsubmitted", title, advice, people=people)
    held = recruitment.actions.filter(purpose=Action.LATE_REWARD, state=State.PLANNED)
    late = recruitment.submissions.filter(actions__in=held, status=Status.TIMED_OUT)
    if recruitment.in_use < recruitment.places and (people := list(late)):
        advice = (
            f"They can still submit on {label} while it has a free place, so a bonus could pay "
            "twice. They are paid when they submit, when it fills, or a day after they finished "
            "if you close the study."
        )
        title = f"{len(people):,} finished late, and have not submitted"
        yield Alert("unsubmitted", title, advice, people=people)
    for row in late_and_unpaid(recruitment).select_related("participation__participant"):
        title = f"{row} finished after losing their place, and is unpaid"
        if recruitment.recruiter.knows_unsubmitted:
            advice = "Pay their reward as a bonus, raising the budget if it is short."
            yield Alert("late", title, advice, people=[row])
        else:
            advice = (
                f"{label} has no submission to pay. They earned {_earnings(recruitment, row)}. "
                "Contact them, and record what you did."
            )
            yield Alert("unreachable", title, advice, people=[row])
    for row in recruitment.submissions.filter(bonuses_missing__gt=0):
        advice = (
            f"The ledger has {recruitment.money(row.bonuses_missing)} more in bonuses than "
            f"submission {row.external_id} shows. Ask {label}, then check the ledger again."
        )
        yield Alert("problem", f"{row}'s bonuses do not match", advice, people=[row])
    twice = recruitment.actions.filter(
        submission__status__in=[Status.SUBMITTED, Status.APPROVED],
        purpose__in=[Action.LATE_REWARD, Action.OUTSIDE],
        state=State.CONFIRMED,
        dismissed=False,
    )
    for action in twice:
        advice = (
            f"Their reward was settled without a submission, and {label} now has one. Unless it "
            "is approved already, ask them to return it, or decide it on that site."
        )
        yield Alert("line", f"{action.submission} may get their reward twice", advice, action)


def _earnings(recruitment: Recruitment, row: Submission) -> str:
    reward = recruitment.money(recruitment.offer["reward"])
    bonus = row.participation.bonus if row.participation else 0
    return f"{reward}, and a bonus of {recruitment.money(bonus)}" if bonus else reward


def _places(recruitment: Recruitment) -> Iterator[Alert]:
    if (over := -unreserved(recruitment)) > 0:
        advice = "Places or bonuses were added on the recruiter's site. Nothing more is bought."
        yield Alert("budget", f"{recruitment.money(over)} over the budget", advice)
    if wanted_state(recruitment) != Told.OPEN or not recruitment.places:
        return
    short = (places_needed(recruitment) - recruitment.ordered) * recruitment.place_budget
    if short > max(0, unreserved(recruitment)):
        enough = recruitment.money(committed(recruitment) + short)
        advice = f"Raise it to at least {enough} to fill the study, or close the study as it is."
        yield Alert("budget", "The budget cannot buy every place that is needed", advice)
    shut = recruitment.told == Told.OPEN and not recruitment.listing_open
    if shut and recruitment.in_use < recruitment.places:
        advice = "It expired, or was paused or stopped there. Check why before you reopen it."
        yield Alert("shut", f"The study is not open on {recruitment.recruiter.label}", advice)


def _pay(recruitment: Recruitment) -> Iterator[Alert]:
    if due := top_ups_due(recruitment):
        minutes = (median_seconds(recruitment.study) or 0) / 60
        advice = (
            f"The median time is {minutes:.1f} minutes, not {recruitment.offer['minutes']}. "
            f"A bonus of up to {recruitment.money(max(due.values()))} each makes up the hourly "
            f"rate that you offered. People who lack it: {len(due):,}."
        )
        yield Alert("top_up", "Pay fell short", advice, cost=most_for(recruitment, due.values()))


def _final_cost(recruitment: Recruitment) -> Iterator[Alert]:
    if recruitment.final_cost is None or not (money := money_summary(recruitment.study)):
        return
    # Each payment's fee and tax may be rounded by a cent.
    rounding = 2 * recruitment.actions.filter(state=State.CONFIRMED, amount__gt=0).count()
    if abs(recruitment.final_cost - money.spent.cents) > rounding:
        advice = (
            f"{money.recruiter} gives {money.final_cost}, and the ledger {money.spent}. Compare "
            "the records to find bonuses that were paid on its site. If the difference stays, "
            "look there for an adjusted reward or other fees."
        )
        yield Alert("problem", "The final cost differs from the ledger", advice)

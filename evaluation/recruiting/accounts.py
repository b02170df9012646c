"""What is spent, what is held back, and who is owed."""

from dataclasses import dataclass
from statistics import median
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Sum

from evaluation.errors import Refused
from evaluation.models import Participation, Study
from evaluation.models.recruiting import Action, Recruitment, Submission, returned_when_asked
from evaluation.studies.recruiting_settings import paid_recruitment
from hits.money import Money, divide_up
from hits.recruiter import Status


def committed(recruitment: Recruitment) -> int:
    """The most that can be spent without a new decision. It is never allowed past the budget."""
    stopped = recruitment.told == Recruitment.Told.STOPPED
    bought = recruitment.in_use if stopped else max(recruitment.ordered, recruitment.places)
    held = recruitment.submissions.filter(status__in=Submission.HOLDING)
    if not recruitment.recruiter.knows_unsubmitted:
        held = held.exclude(status=Status.ACTIVE)  # They may have left without our hearing.
    bonuses = recruitment.actions.filter(kind=Action.Kind.BONUS, state__in=Action.LIVE)
    extra = bonuses.aggregate(total=Sum(F("amount") + F("fees")))["total"] or 0
    places = max(bought, held.count())
    return places * recruitment.place_cost + int(extra) + _held_for_accuracy(recruitment, places)


def _held_for_accuracy(recruitment: Recruitment, places: int) -> int:
    """The largest bonus, for each place and late finisher whose own is not yet known or planned."""
    if not recruitment.bonus_reserve:
        return 0
    late = recruitment.actions.filter(purpose=Action.LATE_REWARD, state__in=Action.LIVE).count()
    # Someone who was approved before the end can still finish, and earn it.
    may_finish = recruitment.study.participations.filter(finished_at=None).exclude(
        state__in=[Participation.State.SCREENED_OUT, Participation.State.ERASED]
    )
    undecided = Q(pk__in=accuracy_bonus_due(recruitment)) | Q(participation__in=may_finish)
    decided = _rewarded(recruitment).exclude(undecided).count()
    return max(0, places + late - decided) * recruitment.bonus_reserve


def _rewarded(recruitment: Recruitment) -> QuerySet[Submission]:
    late = Action.objects.filter(
        submission=OuterRef("pk"), purpose=Action.LATE_REWARD, state=Action.State.CONFIRMED
    )
    return recruitment.submissions.filter(Q(status=Status.APPROVED) | Exists(late))


def paid_people(recruitment: Recruitment) -> QuerySet[Submission]:
    return _rewarded(recruitment).exclude(external_id="")


def accuracy_bonus_due(recruitment: Recruitment) -> QuerySet[Submission]:
    """People whose reward is paid, and whose bonus for accuracy is not yet in the ledger."""
    planned = Action.objects.filter(submission=OuterRef("pk"), purpose=Action.ACCURACY)
    return paid_people(recruitment).filter(~Exists(planned), participation__bonus__gt=0)


def unreserved(recruitment: Recruitment) -> int:
    return recruitment.budget - committed(recruitment)


def require_room(recruitment: Recruitment, cents: int) -> None:
    """Refuse unless the budget has this much left. Hold the study's lock until it is stored."""
    if cents > (room := unreserved(recruitment)):
        raise Refused(
            f"That needs up to {recruitment.money(cents)} with fees, and the budget has "
            f"{recruitment.money(max(room, 0))} left. Raise it to at least "
            f"{recruitment.money(recruitment.budget + cents - room)} first."
        )


def most_fees(recruitment: Recruitment, amount: int) -> int:
    return fees_at_most(amount, recruitment.offer["reward"], recruitment.place_cost)


def fees_at_most(bonus: int, reward: int, place_cost: int) -> int:
    """A bonus's fees at the reward's rate, with a cent each for rounding fee and tax."""
    return divide_up(bonus * (place_cost - reward), reward) + 2


def reward_actions(*states: str) -> Exists:
    return Exists(
        Action.objects.filter(
            submission=OuterRef("pk"), purpose__in=Action.REWARD_PURPOSES, state__in=states
        )
    )


def owed(recruitment: Recruitment) -> QuerySet[Submission]:
    """Everyone who reached the end and is not yet paid, whether or not their answers count."""
    finished = recruitment.submissions.filter(participation__finished_at__isnull=False)
    undecided = finished.exclude(status__in=[Status.APPROVED, Status.REJECTED])
    return undecided.exclude(reward_actions(Action.State.CONFIRMED)).exclude(returned_when_asked())


def median_seconds(study: Study) -> float | None:
    """Of the sittings that reached the end."""
    finished = study.participations.exclude(finished_at=None)
    finished = finished.exclude(state=Participation.State.WITHDRAWN)
    spans = finished.values_list("started_at", "finished_at")
    return median((end - start).total_seconds() for start, end in spans if end) if spans else None


def shortfall(recruitment: Recruitment) -> int:
    """The bonus that brings the median person up to the hourly pay that was offered."""
    reward, minutes = recruitment.offer["reward"], recruitment.offer["minutes"]
    earned = divide_up(reward * round(median_seconds(recruitment.study) or 0), minutes * 60)
    return max(0, earned - reward)


@dataclass(frozen=True)
class MoneySummary:
    recruiter: str
    simulated: bool
    reward: Money
    expected_minutes: int
    median_minutes: float | None
    budget: Money
    paid: Money
    fees: Money
    reserved: Money
    owed_people: int
    # By the recruiter's own account, once everything is settled.
    final_cost: Money | None = None

    @property
    def spent(self) -> Money:
        return Money(self.paid.cents + self.fees.cents, self.paid.currency)

    @property
    def hourly(self) -> Money | None:
        """Of the reward alone. Simulated raters take no time, so theirs would mean nothing."""
        if self.simulated or not self.median_minutes:
            return None
        return Money(int(self.reward.cents * 60 / self.median_minutes), self.reward.currency)

    @property
    def facts(self) -> list[tuple[str, str]]:
        amounts = {
            "Paid to people": self.paid,
            "Fees": self.fees,
            "Reserved": self.reserved,
            "Budget": self.budget,
            f"Final cost on {self.recruiter}": self.final_cost,
            "Median hourly pay": self.hourly,
        }
        return [(name, str(amount)) for name, amount in amounts.items() if amount]

    @property
    def sentence(self) -> str:
        if self.simulated:
            return f"Recruiting was rehearsed on a simulator of {self.recruiter}; nobody was paid."
        text = (
            f"People were recruited through {self.recruiter} and offered {self.reward} for an "
            f"expected {self.expected_minutes} min."
        )
        if self.hourly:
            text += (
                f" The median time was {self.median_minutes:.1f} min, which makes {self.hourly} "
                "an hour before any bonus."
            )
        return text

    def to_json(self) -> dict[str, Any]:
        plain = {k: v.decimal if isinstance(v, Money) else v for k, v in vars(self).items()}
        return plain | {"spent": self.spent.decimal, "currency": self.reward.currency}


def money_summary(study: Study) -> MoneySummary | None:
    """None for a study that recruits by link, which pays nobody."""
    if not (recruitment := paid_recruitment(study)):
        return None
    confirmed = recruitment.actions.filter(state=Action.State.CONFIRMED)
    totals = confirmed.aggregate(paid=Sum("amount", default=0), fees=Sum("fees", default=0))
    paid, fees, seconds = int(totals["paid"]), int(totals["fees"]), median_seconds(study)
    currency, job = recruitment.parsed_settings.currency, study.rehearsal_job
    # A rehearsal that was cut short has lost its simulator, so nothing more can be spent.
    is_cut_short = job is not None and not (job.unfinished or job.done)
    reserved = 0 if is_cut_short else max(0, committed(recruitment) - paid - fees)
    final = recruitment.final_cost
    return MoneySummary(
        recruiter=recruitment.recruiter.label,
        simulated=study.simulated,
        reward=Money(recruitment.offer["reward"], currency),
        expected_minutes=recruitment.offer["minutes"],
        median_minutes=None if seconds is None else seconds / 60,
        budget=Money(recruitment.budget, currency),
        paid=Money(paid, currency),
        fees=Money(fees, currency),
        reserved=Money(reserved, currency),
        owed_people=owed(recruitment).count(),
        final_cost=None if final is None else Money(final, currency),
    )

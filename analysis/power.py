"""How many items and raters, at what cost, detect a difference under the full mixed model."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Decimal

import pandas as pd
from scipy import stats

from analysis.errors import InputError
from analysis.estimates import ALPHA, Untestable
from analysis.mixed import fit_mixed
from analysis.simulation import Variances

__all__ = ["Costs", "Forecast", "Question", "forecast", "items_needed", "pilot_variances"]

MOST_ITEMS = 20_000
_FEWEST_ITEMS = 10


@dataclass(frozen=True)
class Costs:
    """Money is in hundredths of any currency."""

    hourly_cents: int = 1200
    fee_percent: Decimal = Decimal("33.3")
    seconds_per_trial: float = 12
    seconds_to_start: float = 120

    def cents(self, *, people: int, answers: int) -> int:
        seconds = Decimal(str(people * self.seconds_to_start + answers * self.seconds_per_trial))
        total = seconds * self.hourly_cents * (100 + self.fee_percent) / 360_000
        return int(total.to_integral_value(ROUND_CEILING))


@dataclass(frozen=True)
class Question:
    """`difference` is in the units of `variances`. `raters` is for each item and condition.

    `foil_share` of the trials are paid for, but do not bear on the outcome.
    """

    difference: float
    variances: Variances
    conditions: int = 4
    raters: int = 5
    block_size: int = 20
    between: bool = False
    costs: Costs = Costs()
    foil_share: float = 0


@dataclass(frozen=True)
class Forecast:
    """`power` is for one comparison at 5%; `power_holm` is at Holm's strictest level."""

    items: int
    raters: int
    people: int
    answers: int
    cost_cents: int
    se: float
    power: float
    power_holm: float


def forecast(question: Question, items: int) -> Forecast:
    """From the mean squares of a balanced design, combined as Satterthwaite combines them."""
    parts, conditions = question.variances, question.conditions
    per_item = question.raters * (1 - question.foil_share)
    per_condition = items * per_item
    people = question.raters * conditions * math.ceil(items / question.block_size)
    block, residual = per_condition * conditions / people, parts.residual
    if question.between:
        rater_part = (parts.worker + parts.worker_condition) * max(1, block)
        rater_df = people - conditions
    else:
        # A block that misses some conditions cancels only part of its rater's leniency.
        residual += parts.worker * max(0, conditions - block) / (conditions - 1)
        rater_part = parts.worker_condition * max(1, block / conditions)
        rater_df = (people - 1) * (conditions - 1)
    item_part = parts.item_condition * max(1, per_item)
    square = residual + rater_part + item_part
    df = square**2 / (
        (residual + item_part) ** 2 / max(1, (min(items, per_condition) - 1) * (conditions - 1))
        + (residual + rater_part) ** 2 / max(1, rater_df)
        + residual**2 / (per_condition * conditions)
    )
    se = math.sqrt(2 * square / per_condition)

    def power(alpha: float) -> float:
        # The non-central F is the two-sided t-test, and is stable far into the tails.
        shift = min((question.difference / se) ** 2, 1e4)
        return float(stats.ncf.sf(stats.f.isf(alpha, 1, df), 1, df, shift))

    answers = items * question.raters * conditions
    return Forecast(
        items=items,
        raters=question.raters,
        people=people,
        answers=answers,
        cost_cents=question.costs.cents(people=people, answers=answers),
        se=se,
        power=power(ALPHA),
        power_holm=power(ALPHA / (conditions - 1)),
    )


def items_needed(question: Question, *, target: float, raters: int) -> Forecast | None:
    """The fewest items that reach the target power, or None if MOST_ITEMS do not."""
    asked = replace(question, raters=raters)
    counts = range(_FEWEST_ITEMS, MOST_ITEMS + 1)
    found = bisect_left(counts, target, key=lambda items: forecast(asked, items).power)
    return forecast(asked, counts[found]) if found < len(counts) else None


def pilot_variances(answers: pd.DataFrame) -> tuple[Variances, list[str]]:
    """The variances of a pilot's `value` column, and what its design could not separate."""
    try:
        fit = fit_mixed(answers)
    except Untestable as reason:
        raise InputError(f"The pilot gives no variances: {reason}. Use the defaults.") from None
    terms = ("worker", "item", "worker:condition", "item:condition", "residual")
    notes = [f"In the pilot: {note}" for note in fit.notes]
    if len(fit.variances) < len(terms):
        notes.append("Terms that the pilot cannot separate count as zero, which flatters power.")
    return Variances(*(fit.variances.get(term, 0) for term in terms)), notes

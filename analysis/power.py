"""How many items and raters, at what cost, detect a difference."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Decimal

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import ndtri

from analysis.boundaries import Boundaries, boundaries, even_fractions
from analysis.errors import InputError
from analysis.estimates import ALPHA, Untestable
from analysis.mixed import fit_mixed
from analysis.simulation import Variances

MOST_ITEMS = 20_000
FEWEST_ITEMS = 10
_CERTAIN_DRIFT = 15
_UNSEPARATED = "Terms that the pilot cannot separate count as zero, which flatters power."


@dataclass(frozen=True)
class Costs:
    """Money is in hundredths of any currency."""

    hourly_cents: int = 1200
    fee_percent: Decimal = Decimal("33.3")
    seconds_per_trial: float = 12
    # Consent, instructions, and any comprehension check or questionnaire.
    seconds_to_start: float = 120
    # Practice trials and attention checks, for each person.
    extra_trials: int = 0

    def seconds(self, *, people: int, answers: int) -> float:
        trials = answers + people * self.extra_trials
        return people * self.seconds_to_start + trials * self.seconds_per_trial

    def cents(self, *, people: int, answers: int) -> int:
        seconds = Decimal(str(self.seconds(people=people, answers=answers)))
        total = seconds * self.hourly_cents * (100 + self.fee_percent) / 360_000
        return int(total.to_integral_value(ROUND_CEILING))


@dataclass(frozen=True)
class Question:
    """`difference` is in the units of `variances`. `raters` is for each item and condition.

    `foil_share` of the trials are paid for, but do not bear on the outcome.

    With `pairwise`, a trial is a choice between two conditions, `raters` is for each item and
    pair, and `difference` is how far one condition's share of the choices is above a half.
    """

    difference: float
    variances: Variances
    conditions: int = 4
    raters: int = 5
    block_size: int = 20
    between: bool = False
    costs: Costs = Costs()
    foil_share: float = 0
    pairwise: bool = False
    waves: int = 1
    futility: bool = True

    @property
    def arms(self) -> int:
        """How many different trials there are of each item."""
        return math.comb(self.conditions, 2) if self.pairwise else self.conditions

    @property
    def rule(self) -> Boundaries:
        """For waves of equal size. The comparisons with the baseline then share the 5%."""
        alpha = ALPHA / (self.conditions - 1 if self.waves > 1 else 1)
        return boundaries(even_fractions(self.waves), alpha, futility=self.futility)

    def hands(self, items: int) -> int:
        """The items are dealt into hands, and each wave takes some of them."""
        return max(self.waves, math.ceil(items / self.block_size))

    def people(self, items: int) -> int:
        return self.raters * self.arms * self.hands(items)


@dataclass(frozen=True)
class Forecast:
    """`power` is for one comparison at 5%; `power_holm` is at Holm's strictest level.

    In waves, both are the chance of crossing a boundary for success. The sizes are then those of
    the full study, and the expected ones hold where every condition has the planned difference.
    """

    items: int
    raters: int
    block_size: int
    waves: int
    people: int
    answers: int
    cost_cents: int
    expected_answers: int
    expected_cost_cents: int
    se: float
    power: float
    power_holm: float


def forecast(question: Question, items: int) -> Forecast:
    people, answers = question.people(items), items * question.raters * question.arms
    se, df = _error(question, items)

    def power(alpha: float) -> float:
        if question.waves > 1:
            return min(1.0, question.rule.power(drift(question, items)))
        # The non-central F is the two-sided t-test, and is stable far into the tails.
        shift = min((question.difference / se) ** 2, 1e4)
        return float(stats.ncf.sf(stats.f.isf(alpha, 1, df), 1, df, shift))

    cost = question.costs.cents(people=people, answers=answers)
    share = _expected_share(question, items)
    return Forecast(
        items=items,
        raters=question.raters,
        block_size=question.block_size,
        waves=question.waves,
        people=people,
        answers=answers,
        cost_cents=cost,
        expected_answers=round(share * answers),
        expected_cost_cents=round(share * cost),
        se=se,
        power=power(ALPHA),
        power_holm=power(ALPHA / (question.conditions - 1)),
    )


def drift(question: Question, items: int) -> float:
    """The difference over its standard error, shrunk so that a z-test has the t-test's power."""
    se, df = _error(question, items)
    critical = float(ndtri(question.rule.alpha / 2))
    return min(question.difference / se / math.sqrt(1 + critical**2 / (2 * df)), _CERTAIN_DRIFT)


def _expected_share(question: Question, items: int) -> float:
    """A study runs until its slowest comparison is settled.

    Comparisons share the baseline, so they settle together more often than is assumed here.
    """
    if question.waves == 1:
        return 1
    settled = np.cumsum(question.rule.stopping_chances(drift(question, items)))[:-1]
    return float(1 - np.sum(settled ** (question.conditions - 1)) / question.waves)


def _error(question: Question, items: int) -> tuple[float, float]:
    of_design = _error_of_choices if question.pairwise else _error_of_means
    return of_design(question, items, question.people(items))


def _error_of_means(question: Question, items: int, people: int) -> tuple[float, float]:
    """A difference's standard error and degrees of freedom.

    They come from the mean squares of a balanced design, combined as Satterthwaite combines them.
    """
    parts, conditions = question.variances, question.conditions
    per_item = question.raters * (1 - question.foil_share)
    per_condition = items * per_item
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
    return math.sqrt(2 * square / per_condition), df


def _error_of_choices(question: Question, items: int, people: int) -> tuple[float, float]:
    """The same for a share of choices, when every pair is judged equally often."""
    parts, conditions, pairs = question.variances, question.conditions, question.arms
    answers = items * question.raters * pairs
    block = answers / people
    # Two conditions are also compared through each third one.
    noise = parts.residual * (conditions - 1) / answers
    if question.between:
        repeats = block * (conditions - 1)
    else:
        # A rater's taste weighs more where their block misses some of the pairs.
        repeats = block + (conditions - 2) * max(0, pairs - block) / max(1, pairs - 1)
    variance = noise + parts.item_condition / items + parts.worker_condition * repeats / answers
    return math.sqrt(variance), max(1, min(items, people) - 1)


def items_needed(question: Question, *, target: float, raters: int) -> Forecast | None:
    """The fewest items that reach the target power, or None if MOST_ITEMS do not."""
    asked = replace(question, raters=raters)
    counts = range(FEWEST_ITEMS * question.waves, MOST_ITEMS + 1)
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
        notes.append(_UNSEPARATED)
    return Variances(*(fit.variances.get(term, 0) for term in terms)), notes


def pilot_choice_variances(choices: pd.DataFrame) -> tuple[Variances, list[str]]:
    """The variances of choices between `condition` and `other`, by the method of moments.

    Two choices that share a rater or an item covary by that factor's variance: in full for the
    same pair, and by half where the pairs have one condition in common.
    """
    names = sorted({*choices["condition"], *choices["other"]})
    first, second = (choices[side].to_numpy()[:, None] == names for side in ("condition", "other"))
    signs = first.astype(float) - second  # (choices, conditions)
    design = np.column_stack([signs, np.ones(len(signs))])
    values = choices["value"].to_numpy()
    residuals = values - design @ np.linalg.lstsq(design, values)[0]
    if (total := float(np.mean(residuals**2)) if len(values) else 0) < 1e-12:
        raise InputError("The pilot gives no variances: its choices do not vary. Use the defaults.")

    def shared(factor: str) -> float | None:
        products = weights = 0.0
        for rows in choices.groupby(factor).indices.values():
            own, errors = signs[rows], residuals[rows]
            products += np.sum((errors @ own) ** 2) - 2 * np.sum(errors**2)
            weights += np.sum((own.T @ own) ** 2) - 4 * len(rows)
        return min(max(0.0, float(2 * products / weights)), total) if weights else None

    rater, item = shared("worker"), shared("item")
    residual = max(total - (rater or 0) - (item or 0), total / 100)
    notes = [_UNSEPARATED] if rater is None or item is None else []
    return Variances(0, 0, rater or 0, item or 0, residual), notes

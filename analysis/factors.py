"""Main effects and interactions, where the conditions cross several factors.

The effects are contrasts of the conditions' means, each weighted equally. Their errors are
clustered by rater and by item, which holds whether a factor varies within or between raters, and
however raters and items differ in their response to it.
"""

from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from analysis.classical import ClusteredFit, two_way_robust
from analysis.estimates import Estimate, Untestable
from analysis.plan import Factors, Outcome, in_groups, on_model_scale, outcome_answers


@dataclass(frozen=True)
class Effect:
    """`difference` is given for one degree of freedom: the second level minus the first, or the
    difference of such differences."""

    factors: tuple[str, ...]
    f: float
    df: tuple[int, int]
    difference: Estimate | None

    @property
    def name(self) -> str:
        return " × ".join(self.factors)

    @property
    def p(self) -> float:
        return float(special.fdtrc(*self.df, self.f))


@dataclass
class Factorial:
    outcome: Outcome
    effects: list[Effect] = field(default_factory=list)
    # By factor and level, the mean of its conditions' means.
    means: dict[str, dict[str, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        effects = {
            each.name: {
                "f": each.f,
                "df": list(each.df),
                "p": each.p,
                "difference": each.difference.to_json() if each.difference else None,
            }
            for each in self.effects
        }
        return {"effects": effects, "means": self.means, "notes": self.notes}


def analyse_factors(
    answers: pd.DataFrame,
    outcome: Outcome,
    factors: Factors,
    item_groups: dict[str, str] | None = None,
) -> Factorial:
    rows = on_model_scale(outcome_answers(answers, outcome).dropna(subset="value"), outcome)
    result = Factorial(outcome)
    conditions = {name for level in next(iter(factors.values())).values() for name in level}
    try:
        if conditions - set(rows["condition"]):
            raise Untestable("some conditions have no answers")
        fit = two_way_robust(in_groups(rows, item_groups or {}))
    except Untestable as reason:
        result.notes.append(f"The factors cannot be tested: {reason}.")
        return result
    result.means = {
        name: {
            level: float(np.mean([fit.coefficients[each] for each in own]))
            for level, own in levels.items()
        }
        for name, levels in factors.items()
    }
    for size in range(1, len(factors) + 1):
        for names in combinations(factors, size):
            try:
                result.effects.append(_effect(fit, factors, names))
            except Untestable as reason:
                result.notes.append(f"{' × '.join(names)} has no test: {reason}.")
    return result


def _effect(fit: ClusteredFit, factors: Factors, names: tuple[str, ...]) -> Effect:
    """By the most cautious clustering, since the two-way one is noisy with few clusters."""
    weights = np.column_stack([_weights(each, factors, names) for each in fit.coefficients])
    values = np.array([fit.contrast(row).estimate for row in weights])
    by_rater, by_item, _ = fit.one_way
    covariances = [weights @ each @ weights.T for each in (fit.covariance, by_rater, by_item)]
    usable = [each for each in covariances if np.linalg.eigvalsh(each)[0] > 0]
    if (count := len(weights)) > fit.df or not usable:
        raise Untestable("there are too few raters or items for so many levels")
    wald = min(values @ np.linalg.solve(each, values) for each in usable)
    # Hotelling's scaling, because the covariance is itself estimated from few clusters.
    residual_df = fit.df - count + 1
    se = max(float(each[0, 0]) for each in usable) ** 0.5
    difference = Estimate(float(values[0]), se, fit.df) if count == 1 else None
    return Effect(
        names, float(wald * residual_df / (count * fit.df)), (count, residual_df), difference
    )


def _weights(condition: str, factors: Factors, names: tuple[str, ...]) -> np.ndarray:
    """A condition's weight in each contrast: levels against the first, averaged over the rest."""
    parts = []
    for name, levels in factors.items():
        is_at = np.array([condition in own for own in levels.values()], dtype=float)
        parts.append(is_at[1:] - is_at[0] if name in names else np.array([1 / len(levels)]))
    return np.asarray(reduce(np.kron, parts))

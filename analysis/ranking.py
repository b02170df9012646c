"""Conditions in the order of their Bradley-Terry scores, and how sure that order is."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from analysis.classical import ClusteredFit
from analysis.estimates import ALPHA, Estimate, Untestable, holm
from analysis.plan import TIE
from analysis.preference import both_sides, side_bias

_NO_SCORES = "There are no scores, so the order is by best-worst, which ignores who met whom."

_UNEVEN = (
    "Some pairs met far more often than others. Wins, shares and best-worst depend on who met "
    "whom, so read the scores, which allow for that."
)


@dataclass
class Ranked:
    """`best_worst` is wins less losses, in percent of the condition's choices.

    With 95% confidence, every condition's true rank is between its `best_rank` and `worst_rank`.
    """

    condition: str
    score: float | None
    low: float | None
    high: float | None
    wins: int
    losses: int
    ties: int
    best_worst: float
    best_rank: int
    worst_rank: int


@dataclass(frozen=True)
class Ranking:
    """`rows` are best first. `first_share` is of the choices that were not ties."""

    rows: list[Ranked]
    first_share: float | None
    tie_share: float
    side_bias: Estimate | None
    notes: list[str]


def rank(choices: pd.DataFrame, fit: ClusteredFit | None) -> Ranking:
    mirrored = both_sides(choices)
    sides = mirrored.groupby("condition")["value"]
    rows = {str(name): _row(str(name), values, sides.ngroups) for name, values in sides}
    notes = [*dict.fromkeys(_add_scores(rows, fit))] if fit else [_NO_SCORES]
    meetings = mirrored.groupby(["condition", "other"], observed=True).size()
    notes += [_UNEVEN] if fit and meetings.max() > 2 * meetings.min() + 2 else []
    for better, worse in sure_orders(fit) if fit else []:
        rows[better].worst_rank -= 1
        rows[worse].best_rank += 1
    ordered = sorted(rows.values(), key=lambda row: (-round(row.score or 0, 9), -row.best_worst))
    decided = choices["value"][choices["value"] != TIE]
    bias = None
    with suppress(Untestable):
        bias = side_bias(choices)
    first_share = float(decided.mean()) if len(decided) else None
    return Ranking(ordered, first_share, 1 - len(decided) / len(choices), bias, notes)


def _row(name: str, values: pd.Series, conditions: int) -> Ranked:
    wins, losses, ties = (int((values == result).sum()) for result in (1, 0, TIE))
    best_worst = 100 * (wins - losses) / len(values)
    return Ranked(name, None, None, None, wins, losses, ties, best_worst, 1, conditions)


def _add_scores(rows: dict[str, Ranked], fit: ClusteredFit) -> list[str]:
    """Returns a note for each score that has no interval."""
    notes = []
    for name, row in rows.items():
        row.score = float(fit.coefficients[name])
        try:
            row.low, row.high = fit.mean(name).interval()
        except Untestable as reason:
            notes.append(f"A score has no interval: {reason}.")
    return notes


def sure_orders(fit: ClusteredFit) -> list[tuple[str, str]]:
    """The pairs that differ after Holm's adjustment over all pairs, with the better one first."""
    pairs = list(combinations(sorted(fit.coefficients, key=lambda n: -fit.coefficients[n]), 2))
    p_values = dict.fromkeys(pairs, 1.0)
    for pair in pairs:
        with suppress(Untestable):
            p_values[pair] = fit.difference(*pair).p
    adjusted = holm(list(p_values.values()))
    return [pair for pair, p in zip(pairs, adjusted, strict=True) if p is not None and p < ALPHA]

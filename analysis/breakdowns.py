"""Outcomes within each topic or probability band. These describe; the plan does not test them."""

from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from analysis.classical import two_way_robust
from analysis.estimates import Estimate, Untestable
from analysis.plan import AnalysisPlan, Outcome, in_groups, on_model_scale, outcome_answers
from analysis.preference import both_sides

MOST_GROUPS = 30


@dataclass(frozen=True)
class Slice:
    """`figures` are means, and medians for seconds. `difference` is in the main outcome."""

    group: str
    condition: str
    n: int
    figures: dict[str, float]
    difference: Estimate | None


def breakdown(answers: pd.DataFrame, column: str, plan: AnalysisPlan) -> list[Slice]:
    """For the commonest groups of `column`; empty unless there are at least two."""
    sizes = answers[column].replace("", None).value_counts() if column in answers else pd.Series()
    if len(sizes) < 2:
        return []
    by_outcome = [_valued(answers, outcome) for outcome in plan.outcomes]
    figures = {
        outcome.name: rows.groupby([column, "condition"])["value"].agg(
            "median" if outcome.kind == "seconds" else "mean"
        )
        for outcome, rows in zip(plan.outcomes, by_outcome, strict=True)
    }
    slices = []
    for group in sorted(sizes.index[:MOST_GROUPS], key=str):
        main = by_outcome[0][by_outcome[0][column] == group]
        counts, differences = main["condition"].value_counts(), _differences(main, plan)
        for condition in plan.conditions:
            key = (group, condition)
            own = {name: float(each[key]) for name, each in figures.items() if key in each}
            count = int(counts.get(condition, 0))
            slices.append(Slice(str(group), condition, count, own, differences.get(condition)))
    return slices


def _valued(answers: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    rows = outcome_answers(answers, outcome).dropna(subset="value")
    return both_sides(rows) if outcome.kind == "preference" else rows


def _differences(rows: pd.DataFrame, plan: AnalysisPlan) -> dict[str, Estimate]:
    differences: dict[str, Estimate] = {}
    present = set(rows["condition"])
    if plan.baseline in present:
        with suppress(Untestable):
            fit = two_way_robust(
                in_groups(on_model_scale(rows, plan.outcomes[0]), plan.item_groups)
            )
            for condition in present - {plan.baseline}:
                with suppress(Untestable):
                    differences[condition] = fit.difference(condition, plan.baseline)
    return differences

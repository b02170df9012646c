"""Prediction-powered inference (Angelopoulos and others 2023), with a tuned weight as in PPI++.

The people's mean is corrected by how far the judge's mean over every unit is from its mean over
the units that people answered. A judge's bias is in both and cancels, so the interval is valid
whatever the judge is like, provided that people answered a random sample of the judged items.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from analysis.estimates import Estimate, Untestable

FEWEST_ITEMS = 10


@dataclass(frozen=True)
class Powered:
    """A condition's mean, or its difference from `against`, with and without the judge.

    `answers_saved` is how many more answers people alone would need to be as precise.
    """

    condition: str
    against: str | None
    estimate: Estimate
    people_alone: Estimate
    weight: float
    answers_saved: int


def powered(
    answers: pd.DataFrame, verdicts: pd.DataFrame, condition: str, against: str | None = None
) -> Powered:
    """`answers` has `worker`, `item`, `condition`, `value` and the judge's `verdict` on the unit.

    `verdicts` has `item`, `condition` and `verdict` for every judged unit, answered or not.
    """
    signs = {condition: 1} if against is None else {condition: 1, against: -1}
    answers, verdicts = (rows[rows["condition"].isin(signs)] for rows in (answers, verdicts))
    items = answers.groupby("condition")["item"].nunique().reindex([*signs], fill_value=0).min()
    if items < FEWEST_ITEMS:
        raise Untestable(f"people answered fewer than {FEWEST_ITEMS} of a condition's items")
    people, own = _contrast(answers, "value", signs)
    on_answered, answered = _contrast(answers, "verdict", signs)
    on_all, everywhere = _contrast(verdicts, "verdict", signs)
    elsewhere = everywhere.groupby(verdicts["item"]).sum()

    # The weight with the least variance is a regression's slope over items.
    error = own.groupby(answers["item"]).sum()
    gap = answered.groupby(answers["item"]).sum().sub(elsewhere, fill_value=0)
    spread = float((gap**2).sum())
    weight = min(max(float((error * gap).sum()) / spread, 0), 1) if spread else 0
    alone = _estimate(people, answers, own, 0 * elsewhere, items, fitted=1)
    joined = _estimate(
        people + weight * (on_all - on_answered),
        answers,
        own - weight * answered,
        weight * elsewhere,
        items,
        fitted=2,
    )
    saved = len(answers) * max(0, (alone.se / joined.se) ** 2 - 1)
    return Powered(condition, against, joined, alone, weight, round(saved))


def _contrast(rows: pd.DataFrame, column: str, signs: Mapping[str, int]) -> tuple[float, pd.Series]:
    """The signed sum of the conditions' means, and how much each row moves it."""
    groups = rows.groupby("condition")[column]
    weights = rows["condition"].map(signs) / groups.transform("size")
    return float(weights @ rows[column]), weights * (rows[column] - groups.transform("mean"))


def _estimate(
    value: float,
    answers: pd.DataFrame,
    influence: pd.Series,
    of_items: pd.Series,
    items: int,
    *,
    fitted: int,
) -> Estimate:
    """Clustered by item and by rater. Items that only the judge answered have no rater."""
    by_item = influence.groupby(answers["item"]).sum().add(of_items, fill_value=0)
    variance = item_part = float((by_item**2).sum()) * items / (items - fitted)
    spread = item_part**2 / (items - fitted)
    if (raters := answers["worker"].nunique()) > 1:
        by_rater = influence.groupby(answers["worker"]).sum()
        by_both = influence.groupby([answers["worker"], answers["item"]]).sum()
        rater_part = float((by_rater**2).sum()) * raters / (raters - 1)
        variance += max(0, rater_part - float((by_both**2).sum()))
        spread += rater_part**2 / (raters - 1)
    if not variance > 1e-24:
        raise Untestable("the answers do not vary")
    # Satterthwaite's degrees of freedom, from the two sums of squares.
    return Estimate(value, float(variance**0.5), max(1.0, float(variance**2 / spread)))

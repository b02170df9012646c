"""Krippendorff's alpha: how far raters of the same thing agree, beyond chance."""

import numpy as np
import pandas as pd

from analysis.estimates import Untestable


def krippendorff_alpha(answers: pd.DataFrame) -> dict[str, float]:
    """Nominal, ordinal and interval alpha of `value`. A unit is an item under a condition.

    Where a rater repeats a unit, their first answer counts.
    """
    first = answers.drop_duplicates(["worker", "item", "condition"])
    units = first.groupby(["item", "condition"]).ngroup()
    pairable = units.duplicated(keep=False)
    units, values = units[pairable], first["value"][pairable]
    if values.empty:
        raise Untestable("no item has two raters in one condition")
    if values.nunique() == 1:
        raise Untestable("every answer is the same")
    return {
        "nominal": _nominal(values, units),
        # Krippendorff's ordinal distance is the difference between mid-ranks.
        "ordinal": _interval(values.rank(), units),
        "interval": _interval(values, units),
    }


def pairwise_alpha(choices: pd.DataFrame) -> dict[str, float]:
    """Alpha over screen positions: first, tie and second. A unit is an item and two conditions.

    Two raters who saw a pair in opposite orders agree by choosing opposite sides, and chance
    agreement is worked out in the same way. So nothing depends on the conditions' names.
    """
    sides = pd.factorize(pd.concat([choices["condition"], choices["other"]]))[0].reshape(2, -1)
    rows = choices.assign(one=sides.min(axis=0), two=sides.max(axis=0), swapped=sides[0] > sides[1])
    rows = rows.drop_duplicates(["worker", "item", "one", "two"])
    rows = rows[rows.duplicated(["item", "one", "two"], keep=False)]
    if rows.empty:
        raise Untestable("no pair has two raters")
    units = rows.groupby(["item", "one", "two"]).ngroup().to_numpy()
    counts = np.zeros((units.max() + 1, 2, 3))  # (units, orders, second or tie or first)
    np.add.at(counts, (units, rows["swapped"].astype(int), (2 * rows["value"]).astype(int)), 1)
    weighted = counts / (counts.sum(axis=(1, 2), keepdims=True) - 1)
    same_order = np.einsum("uoa,uob->ab", weighted, counts) - np.diag(weighted.sum(axis=(0, 1)))
    opposite = np.einsum("uoa,uob->ab", weighted, counts[:, ::-1])[:, ::-1]
    totals = counts.sum(axis=(0, 1))
    chance = (np.outer(totals, totals) - np.diag(totals)) / (len(rows) * (len(rows) - 1))
    observed = same_order + opposite
    expected = same_order.sum() * chance + opposite.sum() * chance[:, ::-1]
    if np.allclose(expected, np.diag(expected.diagonal())):
        raise Untestable("every answer is the same")
    mid_ranks = totals.cumsum() - totals / 2
    distances = {
        "nominal": 1 - np.eye(3),
        "ordinal": np.subtract.outer(mid_ranks, mid_ranks) ** 2,
        "interval": np.subtract.outer(range(3), range(3)) ** 2,
    }
    return {
        level: float(1 - (observed * distance).sum() / (expected * distance).sum())
        for level, distance in distances.items()
    }


def _interval(values: pd.Series, units: pd.Series) -> float:
    grouped = values.groupby(units)
    return float(1 - (grouped.size() * grouped.var()).sum() / (len(values) * values.var()))


def _nominal(values: pd.Series, units: pd.Series) -> float:
    sizes, total = units.value_counts(), len(values)
    alike = (values.groupby(units).value_counts() ** 2).groupby(level=0).sum()
    observed = ((sizes**2 - alike) / (sizes - 1)).sum()
    expected = (total**2 - (values.value_counts() ** 2).sum()) / (total - 1)
    return float(1 - observed / expected)

"""Krippendorff's alpha: how far raters of the same thing agree, beyond chance."""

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


def _interval(values: pd.Series, units: pd.Series) -> float:
    grouped = values.groupby(units)
    return float(1 - (grouped.size() * grouped.var()).sum() / (len(values) * values.var()))


def _nominal(values: pd.Series, units: pd.Series) -> float:
    sizes, total = units.value_counts(), len(values)
    alike = (values.groupby(units).value_counts() ** 2).groupby(level=0).sum()
    observed = ((sizes**2 - alike) / (sizes - 1)).sum()
    expected = (total**2 - (values.value_counts() ** 2).sum()) / (total - 1)
    return float(1 - observed / expected)

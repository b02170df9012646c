"""Values and rows that are probably mistakes. They are named, and never left out unasked."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from analysis._wording import named_cells, quoted, row_numbers

_MOST_AT_EACH_END = 8
# What survey tools and SPSS users write for "no answer", and keys that were held too long.
_CODE = re.compile(r"-[19]|9|-?9+[78]|-?(\d)\1+")
# How many times their own spread the other values must be away from a suspect one.
_GAP_ON_A_SCALE = 1
_GAP_OTHERWISE = 4


def suspect_values(values: pd.Series, cells: pd.Series, *, seconds: bool) -> list[str]:
    """A note on the values that stand far from the rest."""
    # Times are modelled as logs, and long ones are usual.
    usable = values.where(values > 0).apply(np.log) if seconds else values
    low, high = _usual_range(usable.value_counts().sort_index())
    is_far = (usable < low) | (usable > high)
    if not is_far.any():
        return []
    rest = values[~is_far]
    remedy = "Name any code for a missing answer (--missing)"
    if not seconds:
        remedy = f"To leave out such values, give the scale's ends (--scale) or {remedy.lower()}"
    return [
        f"Check {quoted(str(cells.name))}: {named_cells(cells[is_far])} "
        f"{'is' if is_far.sum() == 1 else 'are'} far from the other values, which run from "
        f"{rest.min():g} to {rest.max():g}. The results count every value. {remedy}."
    ]


def repeated_rows(frame: pd.DataFrame) -> list[str]:
    """A note on rows that equal an earlier one. A first column without a name only numbers them."""
    repeats = frame.index[frame.drop(columns="Column A", errors="ignore").duplicated()].unique()
    if repeats.empty:
        return []
    counted = (
        "1 row repeats another" if len(repeats) == 1 else f"{len(repeats):,} rows repeat others"
    )
    return [
        f"{counted} exactly ({row_numbers(repeats)}). The results count every row, which is right "
        "only if people really answered again. Remove any rows that were pasted twice."
    ]


def _usual_range(counts: pd.Series) -> tuple[float, float]:
    """The narrowest range that holds most answers, and that the others stand apart from."""
    points = [float(point) for point in counts.index]
    ends = range(min(_MOST_AT_EACH_END, len(points)) + 1)
    for below, above in sorted(product(ends, ends), key=sum, reverse=True):
        stop = len(points) - above
        core = points[below : max(stop, 0)]
        if (
            len(core) > 1
            and 2 * counts.iloc[below:stop].sum() > counts.sum()
            and _stand_apart(points[:below], core)
            and _stand_apart(points[stop:], core)
        ):
            return core[0], core[-1]
    return -np.inf, np.inf


def _stand_apart(outer: Sequence[float], core: Sequence[float]) -> bool:
    if not outer:
        return True
    low, high = core[0], core[-1]
    gap = min(max(low - point, point - high) for point in outer)
    is_whole = all(point.is_integer() for point in core)
    is_short_scale = is_whole and low >= -10 and high <= 10
    are_codes = all(_CODE.fullmatch(f"{point:.15g}") for point in outer)
    if are_codes and gap > 1 and (is_short_scale or outer[-1] < 0 <= low):
        return True
    # An answer that few people gave may still be on a scale of 0 to 10, or 0 to 100.
    top = 10 if high <= 10 else 100
    if any(0 <= point <= top for point in outer):
        return False
    return gap > (_GAP_ON_A_SCALE if is_short_scale else _GAP_OTHERWISE) * max(high - low, 1)

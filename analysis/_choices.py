"""Which of two systems was chosen: 1 for the first, 0 for the second, and a half for a tie."""

import pandas as pd

from analysis._values import are_codes, left_out
from analysis._wording import named_cells, quoted
from analysis.errors import InputError
from analysis.export import without_guard
from analysis.options import Columns
from analysis.plan import TIE
from analysis.tables._header import header_key

_SIDES = {"first": 1, "second": 0, "tie": TIE}
_OTHER_WORDS = {"left": 1, "right": 0, "equal": TIE, "draw": TIE}


def choice_values(
    cells: pd.Series, first: pd.Series, second: pd.Series, *, file: str, columns: Columns
) -> tuple[pd.Series, list[str]]:
    """The values, NaN where there is none, and notes on what was left out."""
    scores = {header_key(answer): score for answer, score in columns.scores.items()}
    if not set(scores.values()) <= set(_SIDES.values()):
        raise InputError(
            "A choice's score is 1 for first, 0 for second or 0.5 for a tie (--score)."
        )
    keys = cells.map(without_guard).map(header_key)
    values = keys.map(_OTHER_WORDS).astype(float)
    values = values.mask(keys == first.map(header_key), 1).mask(keys == second.map(header_key), 0)
    stated = keys.map(_SIDES | scores).astype(float)
    values = stated.where(stated.notna(), values)
    is_code = are_codes(cells, columns.missing)
    is_stray = values.isna() & (cells != "") & ~is_code
    if not (values.count() or is_stray.any()):
        raise InputError(
            f"{file} has no choices under {quoted(str(cells.name))}. Name their column (--outcome)."
        )
    if is_stray.sum() > values.count():
        raise InputError(
            f"{file}: the choices under {quoted(str(cells.name))} are not first, second, tie or "
            f"one of the row's two systems: {named_cells(cells[is_stray])}. Give each a score, "
            "like “A=1”, “B=0” and “Same=0.5” (--score)."
        )
    is_same = (first == second) & values.notna()
    reasons = {
        "marked as missing": is_code,
        "naming neither side nor a tie": is_stray,
        "comparing a system with itself": is_same,
    }
    notes = [left_out(cells[rows], why) for why, rows in reasons.items() if rows.any()]
    return values.mask(is_code | is_same), notes

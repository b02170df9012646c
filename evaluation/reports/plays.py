"""How often each recording was played, as columns of the answers."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import pandas as pd

from evaluation.collection.media import PLAYS
from evaluation.design.study import Design


def play_columns(
    design: Design, values: Sequence[dict[str, Any]], places: Iterable[int]
) -> dict[str, pd.Series]:
    """`places` says which side each row is about. A pair's second side has its own column."""
    parts = [part for number in design.analysed_phases for part in design.screens[number].parts]
    columns = {}
    for column in dict.fromkeys(part.column for part in parts if part.format == "audio"):
        counts = [each.get(PLAYS, {}).get(column) for each in values]
        columns[f"{PLAYS}_{column}"] = _of_side(counts, places)
        if design.preset.sides == 2:
            columns[f"{PLAYS}_{column}_other"] = _of_side(counts, repeat(1))
    return columns


def _of_side(counts: list[Any], sides: Iterable[int]) -> pd.Series:
    own = [
        count.get(str(side)) if isinstance(count, dict) else count
        for count, side in zip(counts, sides, strict=False)
    ]
    return pd.Series(own, dtype="Int64")

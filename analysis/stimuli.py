"""Any table of stimuli, and a researcher's own list of pairs."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from analysis._explanation_forms import explanation_content
from analysis._item_rows import MAX_NAME, ItemRows, column_key, tidy_names
from analysis._wording import listed, quoted
from analysis.errors import InputError
from analysis.tables import Table, read_table

__all__ = [
    "HIDDEN_COLUMNS",
    "REAL",
    "StimulusTable",
    "column_key",
    "explanation_content",
    "read_pairs",
    "read_stimuli",
]

REAL = "real"
# They steer the study, and would give away a condition or a check.
HIDDEN_COLUMNS = ("condition", "role", "accepted", "feedback")
LABEL_COLUMNS = ("label", "true_label")
_KEYS = ["item", "condition"]
_MAX_CELL = 1_000_000
_MAX_COLUMNS = 100

Source = str | Path | BinaryIO


@dataclass(frozen=True)
class StimulusTable:
    """`frame` has a row for each item under each condition, and a `role` on every row."""

    frame: pd.DataFrame
    # The table's columns apart from item and condition, and those that never differ within an item.
    columns: list[str]
    shared: list[str]
    # Columns that were dropped because repeated rows disagree in them, each with the reason.
    unclear: dict[str, str]
    repeated_rows: int


def read_stimuli(source: Source, *, name: str | None = None) -> StimulusTable:
    """Rows that repeat an item and a condition are one stimulus, as in a file of ratings."""
    table = read_table(source, name=name, expect=_KEYS, keep_indent=True)
    frame = _under_keys(table, _KEYS)
    if len(frame.columns) > _MAX_COLUMNS:
        raise InputError(f"{table.name} has over {_MAX_COLUMNS} columns. Keep those that you show.")
    if len(frame.columns) == len(_KEYS):
        raise InputError(f"{table.name} has nothing to show. Add a column such as output.")
    of_the_item = [c for c in frame.columns if c in ("role", "true_label") or _steers(c)]
    for column in [c for c in frame.columns if c in (*_KEYS, *LABEL_COLUMNS, *of_the_item)]:
        frame[column] = frame[column].str.strip()
    if "role" in frame:
        frame["role"] = frame["role"].map(column_key)
    rows = ItemRows(table.name, frame)
    rows.check_names(required=_KEYS)
    for column in frame.columns:
        rows.check_length(column, MAX_NAME if column == "role" else _MAX_CELL)
    for column in of_the_item:
        rows.spread_over_item(column)

    repeats, first = frame.duplicated(_KEYS), frame.groupby(_KEYS).transform("first")
    unclear = {}
    for column in first.columns:
        if (differs := frame[column] != first[column]).any():
            row = frame[differs].iloc[0]
            unclear[column] = (
                f"{table.name}, row {row.name}: item {row['item']} already has another {column} "
                f"under {row['condition']}. Keep one row, or give the other its own item."
            )
    frame = frame[~repeats].drop(columns=list(unclear))
    columns = [column for column in frame.columns if column not in _KEYS]
    frame["role"] = frame["role"].replace("", REAL) if "role" in frame else REAL
    if (real := frame[frame["role"] == REAL]).empty:
        roles = listed([quoted(role) for role in frame["role"].unique()])
        raise InputError(
            f"{table.name} has no real trials: its roles are {roles}. Leave the role empty on "
            "real trials, or rename the column if it means something else."
        )
    kinds = real.groupby("item")[columns].nunique().max()
    shared = [column for column in columns if kinds[column] == 1]
    return StimulusTable(frame, columns, shared, unclear, int(repeats.sum()))


def read_pairs(source: Source, *, name: str | None = None) -> pd.DataFrame:
    """`item`, `first` and `second`, by row number. A pair that is listed again counts once."""
    keys = ["item", "first", "second"]
    table = read_table(source, name=name, expect=keys)
    frame = _under_keys(table, keys)[keys].apply(tidy_names)
    rows = ItemRows(table.name, frame)
    for column in keys:
        rows.refuse(frame[column] == "", f"the {column} is empty. Fill it in.")
    first, second = frame["first"].str.casefold(), frame["second"].str.casefold()
    rows.refuse(first == second, "{first} is paired with itself. Name two conditions.")
    unordered = frame.assign(
        first=first.where(first < second, second), second=second.where(first < second, first)
    )
    return frame[~unordered.duplicated()]


def _steers(column: str) -> bool:
    return column in ("accepted", "feedback") or column.startswith("accepted_")


def _under_keys(table: Table, required: list[str]) -> pd.DataFrame:
    frame = table.frame.rename(columns=column_key)
    if (twice := frame.columns[frame.columns.duplicated()]).size:
        raise InputError(f"{table.name} has two columns that read as {twice[0]}. Rename one.")
    if lacking := [column for column in required if column not in frame]:
        raise InputError(
            f"{table.name} has no column {lacking[0]!r}; it has "
            f"{listed(list(table.frame.columns), limit=20)}. It needs {listed(required)}."
        )
    return frame

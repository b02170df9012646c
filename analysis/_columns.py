"""Which columns and rows of a ratings file hold its answers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from analysis._suspects import repeated_rows
from analysis._wide import to_long
from analysis._wording import quoted, row_numbers
from analysis.errors import InputError
from analysis.options import Columns
from analysis.tables import read_table
from analysis.tools import Export, unpack

_RESERVED = ("worker", "item", "condition", "other", "status", "band", "true_topic")
_IF_WIDE = (
    "If each stimulus has a column of its own, give the pattern of their names, like "
    "“{item}_{condition}” (--wide), or a table of column, item and condition (--columns)."
)


def looks_pairwise(export: Export) -> bool:
    has_sides = export.find("first") and export.find("second")
    return export.pairwise or bool(has_sides and not export.default("condition"))


def default_outcomes(export: Export, pairwise: bool) -> Sequence[str]:
    if export.find(plain := "choice" if pairwise else "value"):
        return [plain]
    usual = list(filter(export.table.has, ("conf", "pred", "correct", "time")))
    return export.outcomes or usual * (not pairwise) or [plain]


def long_table(
    source: str | Path | BinaryIO, columns: Columns, name: str | None
) -> tuple[Export, Columns]:
    """The file with an answer on each row, and what is still to be looked up in it."""
    named = [columns.worker, columns.item, columns.condition, *columns.outcomes]
    export = unpack(read_table(source, name=name, expect=[header for header in named if header]))
    if export.table.frame.empty:
        raise InputError(f"{export.table.name} has no answers to analyse. {' '.join(export.notes)}")
    export = replace(export, notes=[*export.notes, *repeated_rows(export.table.frame)])
    if not columns.wide and columns.column_map is None:
        return export, columns
    export = to_long(export, columns)
    # The long table has these roles under their own names.
    roles = ("worker", "item", "condition")
    settled: dict[str, Any] = {role: "" for role in roles if export.usual.get(role) == [role]}
    return export, replace(columns, **settled)


def role_headers(
    export: Export, columns: Columns, pairwise: bool, *, condition_is_optional: bool
) -> dict[str, str]:
    """The header of each column that says whose answer a row is, and to what."""
    if looks_pairwise(export) and not (pairwise or columns.condition):
        raise InputError(
            f"{export.table.name} has the columns “first” and “second”, and no condition. Read it "
            "as choices between two systems (--pairwise), or name the condition's column "
            "(--condition)."
        )
    if (columns.first or columns.second) and not pairwise:
        raise InputError("Only a file of choices has a first and a second system (--pairwise).")
    named = {"worker": columns.worker, "item": columns.item}
    if not pairwise:
        named["condition"] = columns.condition
    roles = {}
    for role, wanted in named.items():
        if header := export.find(wanted) if wanted else export.default(role):
            roles[role] = header
        elif wanted or role != "condition" or not condition_is_optional:
            raise export.lacking(wanted or role, role, "" if wanted else _IF_WIDE)
    for role, side in (("condition", "first"), ("other", "second")) if pairwise else ():
        wanted = getattr(columns, side) or side
        if not (header := export.find(wanted)):
            raise export.lacking(wanted, side, noun=f"{side} system")
        roles[role] = header
    return roles


def outcome_headers(export: Export, columns: Columns, pairwise: bool) -> dict[str, str]:
    headers = {}
    for asked in columns.outcomes or default_outcomes(export, pairwise):
        if not (header := export.find(asked)):
            raise export.lacking(
                asked, "outcome", "" if columns.outcomes or export.tool else _IF_WIDE
            )
        if asked in _RESERVED:
            raise InputError(f"{quoted(asked)} cannot be an outcome. Rename that column.")
        headers[asked] = header
    return headers


def answer_rows(export: Export, item: str, outcomes: list[str], notes: list[str]) -> pd.DataFrame:
    frame = export.table.frame
    is_empty = (frame[outcomes] == "").all(axis=1)
    if not export.has_other_rows or is_empty.all():
        if empty := int(is_empty.sum()):
            notes.append(f"Left out: {empty:,} row{'s' * (empty > 1)} with no value.")
        return frame
    is_other = is_empty | (frame[item] == "")
    if is_other.all():
        raise InputError(
            f"{export.table.name}: no row with an answer has anything under {quoted(item)}. Name "
            f"the item's column (--item). {_IF_WIDE}"
        )
    if is_other.any():
        notes.append(f"Other trials, with no item or no answer, left out: {is_other.sum():,}.")
    if len(unanswered := frame.index[is_empty & (frame[item] != "")]):
        notes[-1] += f" Some of them have an item: {row_numbers(unanswered)}."
    return frame[~is_other]

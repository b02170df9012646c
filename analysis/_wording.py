"""Short, bounded mentions of users' values in messages."""

from collections.abc import Sequence

import pandas as pd

MISSING = "–"


def quoted(value: str, limit: int = 60) -> str:
    """One line of `value` that any terminal or database can take."""
    shown = "".join(char if char.isprintable() else " " for char in value[:limit])
    return f"“{shown}…”" if len(value) > limit else f"“{shown}”"


def listed(values: Sequence[object], limit: int = 5) -> str:
    """Join as "a, b and c", or as "a, b and 7 more"."""
    words = [str(value) for value in values[:limit]]
    if len(values) > limit:
        words.append(f"{len(values) - limit:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def row_numbers(numbers: pd.Index) -> str:
    rows = list(numbers.unique())
    return f"row{'s' * (len(rows) > 1)} {listed(rows, limit=3)}"


def named_cells(cells: pd.Series, limit: int = 12) -> str:
    """The commonest values, each with its rows."""
    counts = cells.value_counts()
    named = [
        f"{quoted(value)} ({row_numbers(cells.index[cells == value])})"
        for value in counts.index[:limit]
    ]
    return listed(named, limit) + ", among others" * (len(counts) > limit)


def p_text(p: float | None) -> str:
    if p is None:
        return MISSING
    if p < 0.001:
        return "<.001"
    text = f"{p:.3f}".removeprefix("0")
    # A star beside ".050" would look like a mistake.
    return "<.050" if p < 0.05 and text == ".050" else text

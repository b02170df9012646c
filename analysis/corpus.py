"""A labelled corpus from a user's table."""

import re
from collections import Counter
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from analysis._wording import listed, quoted
from analysis.errors import InputError
from analysis.tables import Table, read_table
from analysis.tables._header import header_key

__all__ = ["guess_columns", "one_spelling_each", "read_corpus"]

_MAX_TEXT_CHARACTERS = 100_000
_MAX_LABEL_CHARACTERS = 200
# In a handful of rows, even true labels can all differ.
_FEWEST_ROWS_TO_JUDGE_LABELS = 20
_MAX_DISTINCT_LABEL_SHARE = 0.9
_GUESS_SAMPLE_ROWS = 2_000
_TEXT_HEADERS = ("text", "document", "sentence", "content", "body", "abstract")
_LABEL_HEADERS = ("label", "labels", "class", "category", "topic", "target")


def read_corpus(
    source: str | Path | BinaryIO,
    *,
    name: str | None = None,
    text: str = "text",
    label: str = "label",
) -> pd.DataFrame:
    """The columns `text` and `label` of every row, or an InputError and none.

    Labels that differ only by case, spacing or a final full stop take the commonest spelling.
    With no `label` column named, every label is empty.
    """
    table = read_table(source, name=name, expect=(text, label) if label else (text,))
    if not label:
        _check_lengths(table, text := table.column(text), "text", _MAX_TEXT_CHARACTERS)
        return pd.DataFrame({"text": table.frame[text], "label": ""}).reset_index(drop=True)
    text, label = table.column(text), table.column(label)
    if text == label:
        raise InputError(
            f"{table.name}: {quoted(text)} is chosen as both the text and the label. "
            "Choose two different columns."
        )
    _check_lengths(table, text, "text", _MAX_TEXT_CHARACTERS)
    _check_lengths(table, label, "label", _MAX_LABEL_CHARACTERS)
    labels = one_spelling_each(table.frame[label])
    _check_labels(table, label, labels)
    return pd.DataFrame({"text": table.frame[text], "label": labels}).reset_index(drop=True)


def guess_columns(table: Table) -> tuple[str, str]:
    """Suggest the text and label columns: by their usual names, or else by their values."""
    headers = list(table.frame.columns)
    if len(headers) < 2:
        raise InputError(
            f"{table.name} has only the column {quoted(headers[0])}. A corpus needs a column of "
            "texts and a column of labels, separated by commas, semicolons or tabs."
        )
    # Evenly spaced rows, because a corpus is often sorted by label.
    sample = table.frame.iloc[:: max(1, len(table.frame) // _GUESS_SAMPLE_ROWS)]
    label = _first_named(headers, _LABEL_HEADERS)
    text = _first_named(headers, _TEXT_HEADERS) or max(
        (header for header in headers if header != label),
        key=lambda header: sample[header].drop_duplicates().str.len().sum(),
    )
    likeness = {
        header: _label_likeness(header, sample[header]) for header in headers if header != text
    }
    return text, label or max(likeness, key=likeness.__getitem__)


def _first_named(headers: list[str], usual: tuple[str, ...]) -> str | None:
    return next((header for key in usual for header in headers if header_key(header) == key), None)


def _label_likeness(header: str, values: pd.Series) -> tuple[bool, ...]:
    return (
        1 < values.nunique() <= _MAX_DISTINCT_LABEL_SHARE * len(values),
        any(word in _LABEL_HEADERS for word in re.findall("[a-z]+", header_key(header))),
        bool((values != "").all()),
        header_key(header) not in ("split", "fold", "set"),
        values.nunique() ** 2 <= len(values),
        not values.str.isdecimal().all(),
    )


def _check_lengths(table: Table, column: str, role: str, limit: int) -> None:
    lengths = table.frame[column].str.len()
    if (lengths == 0).any():
        # The row is not quoted: it may be a sensitive text, and messages reach logs.
        raise InputError(
            f"{_place(table, lengths == 0)}: the {role} (column {quoted(column)}) is empty. "
            "Fill it in, or delete the row."
        )
    if (lengths > limit).any():
        raise InputError(
            f"{_place(table, lengths > limit)}: the {role} (column {quoted(column)}) is longer "
            f"than {limit:,} characters, the limit. Shorten it, or choose another column."
        )


def _place(table: Table, is_faulty: pd.Series) -> str:
    rows = table.frame.index[is_faulty].tolist()
    return f"{table.name}, {'row' if len(rows) == 1 else 'rows'} {listed(rows)}"


def one_spelling_each(labels: pd.Series) -> pd.Series:
    commonest: dict[str, str] = {}
    replacements = {}
    for spelling, _ in Counter(labels).most_common():
        key = re.sub(r"\.0*$", "", header_key(spelling))  # "Food." is food, and "1.0" is 1.
        replacements[spelling] = commonest.setdefault(key, spelling)
    return labels.map(replacements)


def _check_labels(table: Table, column: str, labels: pd.Series) -> None:
    distinct = labels.unique().tolist()
    if len(distinct) < 2:
        raise InputError(
            f"{table.name}: every row has the label {quoted(distinct[0])} (column "
            f"{quoted(column)}). Choose a column with at least two labels, or add other rows."
        )
    is_judged = len(labels) >= _FEWEST_ROWS_TO_JUDGE_LABELS
    if is_judged and len(distinct) > _MAX_DISTINCT_LABEL_SHARE * len(labels):
        raise InputError(
            f"{table.name}: column {quoted(column)} has {len(distinct):,} different values in "
            f"{len(labels):,} rows, so it does not hold labels. Choose the column of categories."
        )
    if column in distinct and header_key(column) not in _LABEL_HEADERS:
        raise InputError(
            f"{_place(table, labels == column)}: the label is {quoted(column)}, as in the first "
            "row, so the file seems to have no header. Add a first row such as “text,label”."
        )

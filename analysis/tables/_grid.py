"""From any format's rows of cells to a checked data frame."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd
from openpyxl.utils import get_column_letter

from analysis._wording import quoted
from analysis.errors import InputError
from analysis.tables._header import Row, find_header, header_key
from analysis.tables._limits import check_shape


class _Indented(str):
    """A trimmed cell that remembers the indentation of its first line."""

    __slots__ = ("indent",)
    indent: str


def _trimmed(cell: str) -> str:
    text = cell.strip()
    if not text or cell[0] == text[0]:
        return text
    indent = cell[: cell.index(text[0])].rpartition("\n")[2]
    if indent in ("", " ") and "\n" not in text:  # One space before one line is a slip.
        return text
    indented = _Indented(text)
    indented.indent = indent
    return indented


def filled_rows(records: Iterable[Sequence[str]], name: str) -> list[Row]:
    """Number the records from 1, trim them, and leave out the empty ones."""
    rows = []
    cell_count = 0
    for number, record in enumerate(records, start=1):
        cell_count += len(record)
        check_shape(name, rows=number, cells=cell_count)
        # Most rows have nothing to trim, and the built-in finds that out several times faster.
        if (cells := list(map(str.strip, record))) != record:
            cells = list(map(_trimmed, record))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            check_shape(name, columns=len(cells))
            _check_storable(cells, name, number)
            rows.append((number, cells))
    return rows


def frame_under_header(
    rows: list[Row], name: str, expect: Sequence[str], keep_indent: bool
) -> pd.DataFrame:
    if not rows:
        raise InputError(f"{name} is empty. It needs a header row and at least one row below.")
    position = find_header(rows, expect)
    header_number, header = rows[position]
    # Files that were joined end to end repeat their header.
    body = [row for row in rows[position + 1 :] if not _repeats(row[1], header)]
    if body and re.fullmatch("[-=:]{3,}", "".join(body[0][1])) and len(body[0][1]) > 1:
        del body[0]  # The header's underline.
    if not body:
        raise InputError(
            f"{name} has no rows below its header (row {header_number}). Add the data under it."
        )
    for number, cells in body:
        if len(cells) > len(header):
            raise InputError(
                f"{name}, row {number}: {len(cells)} cells, but the header (row {header_number}) "
                f"has {len(header)}; the last is {quoted(cells[-1])}. Name that column, or put "
                "double quotes around text that contains the separator."
            )
    return build_frame(header, body, name, header_number, keep_indent)


def build_frame(
    header: list[str], body: list[Row], name: str, header_number: int, keep_indent: bool
) -> pd.DataFrame:
    """Pad short rows, name unnamed columns, and leave out those with no name and no values."""
    check_shape(name, cells=len(header) * len(body))
    columns: dict[str, list[str]] = {}
    keys = set()
    for position, title in enumerate(header):
        values = [cells[position] if position < len(cells) else "" for _, cells in body]
        if not title and not any(values):
            continue
        title = title or f"Column {get_column_letter(position + 1)}"
        if header_key(title) in keys:
            raise InputError(
                f"{name}, row {header_number}: two columns are named {quoted(title)}. "
                "Rename one, or add a header row if this is not one."
            )
        keys.add(header_key(title))
        columns[str(title)] = [
            cell.indent * keep_indent + cell if isinstance(cell, _Indented) else cell
            for cell in values
        ]
    return pd.DataFrame(columns, index=pd.Index([row[0] for row in body], name="row"), dtype=str)


def _repeats(cells: list[str], header: list[str]) -> bool:
    return len(cells) > 1 and cells[1:] == header[1:] and cells[0].lstrip("\ufeff") == header[0]


def _check_storable(cells: list[str], name: str, number: int) -> None:
    """PostgreSQL refuses NUL, and half of a surrogate pair has no UTF-8 form."""
    if (whole := "".join(cells)).isascii() and "\0" not in whole:
        return
    for cell in cells:
        if "\0" in cell:
            raise InputError(
                f"{name}, row {number}: a NUL character, which text cannot hold. "
                "Remove it, or save the table again as CSV (UTF-8)."
            )
        try:
            cell.encode()
        except UnicodeEncodeError as error:
            raise InputError(
                f"{name}, row {number}: \\u{ord(cell[error.start]):04x} is half of a character, "
                "probably an emoji that was cut. Remove it."
            ) from None

"""CSV and TSV: find the separator, then parse strictly."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import pandas as pd
from clevercsv.consistency import ConsistencyDetector
from clevercsv.dialect import SimpleDialect

from analysis.errors import InputError
from analysis.tables._grid import filled_rows, frame_under_header
from analysis.tables._header import SAMPLE_ROWS, Row, find_header, find_named_header
from analysis.tables._limits import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, check_shape, is_too_large
from analysis.tables._source import lines

_SEPARATORS = ",;|\t"
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_SAMPLE_CHARACTERS = 1_000_000
_DIALECT_SAMPLE_CHARACTERS = 30_000


def read(text: str, name: str, expect: Sequence[str], keep_indent: bool) -> pd.DataFrame:
    # The csv module's own limit, 128 KB a cell, is below a long document, and is process-wide.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    if (declared := _DECLARATION.match(text)) and declared[1] not in '" ':
        separator, text = declared[1], text[declared.end() :]
    elif _is_spaced(text):
        separator, text = " ", text.replace('\\"', '""')
    else:
        separator = _find_separator(text[:_SAMPLE_CHARACTERS], expect)
    # Before parsing, because the parser builds a whole row however wide it is.
    check_shape(name, cells=(separators := text.count(separator)))
    # A space after a separator is not part of the cell in a file whose header has one too.
    header = next((line for line in lines(text) if separator in line), "")
    skip = not keep_indent or f"{separator} " in header or separator == " "
    most_rows = text.count("\n") + 1
    if is_too_large(rows=most_rows, cells=separators + most_rows):
        _count_rows(text, separator, name, skip)
    rows = (
        _tabbed_rows(text, name, skip) if separator == "\t" else _rows(text, separator, name, skip)
    )
    if _has_row_names(rows, text, separator):
        rows[0][1].insert(0, "")
    return frame_under_header(rows, name, expect, keep_indent)


def _count_rows(text: str, separator: str, name: str, skip_spaces: bool) -> None:
    """Refuses a table past the limits in a fraction of the time that reading it would take."""
    cells = 0
    records = csv.reader(lines(text), delimiter=separator, skipinitialspace=skip_spaces)
    for number, record in enumerate(records, start=1):
        cells += len(record)
        check_shape(name, rows=number, cells=cells)


def _is_spaced(text: str) -> bool:
    r"""R's write.table parts cells by a space, and writes an inner quote as \\"."""
    first = next(lines(text), "").strip()
    if re.fullmatch(r'"[^"]*"( "[^"]*")+', first):
        return True
    is_bare = not any(separator in first for separator in _SEPARATORS)
    return is_bare and find_named_header([first.split(" ")[:MAX_COLUMNS]], ()) is not None


def _has_row_names(rows: list[Row], text: str, separator: str) -> bool:
    """write.table also names its rows, in a first column that has no header."""
    if len(rows) < 2 or max(len(cells) for _, cells in rows[1:]) != len(rows[0][1]) + 1:
        return False
    names = [cells[0] for _, cells in rows[1:]]
    # Otherwise the extra cell may be text that was split at its separator.
    is_quoted = all(line.startswith('"') for line in islice(lines(text), 2))
    are_numbers = all(map(str.isdecimal, names))
    # A row is short only where its last value is written as nothing.
    short = sum(len(cells) <= len(rows[0][1]) for _, cells in rows[1:])
    looks_like_r = is_quoted or (are_numbers and separator in " \t")
    is_full = short <= text.count(f"{separator}\n") and 2 * short < len(names)
    return looks_like_r and is_full and len(set(names)) == len(names)


def _find_separator(sample: str, expect: Sequence[str]) -> str:
    evidence = {separator: _evidence(sample, separator, expect) for separator in _SEPARATORS}
    likely = [separator for separator in evidence if evidence[separator] == max(evidence.values())]
    if len(likely) == 1 or not any(evidence[likely[0]]):
        return likely[0]
    if "\t" in likely:  # Prose does not have a tab on every line.
        return "\t"
    dialects = {SimpleDialect(separator, '"', ""): separator for separator in likely}
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(
        sample[:_DIALECT_SAMPLE_CHARACTERS], list(dialects)
    )
    return dialects[max(dialects, key=lambda dialect: scores[dialect].Q or 0)]


def _evidence(sample: str, separator: str, expect: Sequence[str]) -> tuple[bool, float]:
    """Whether the separator reveals known headers, and the share of rows that it splits.

    Prose is full of commas, but only the true separator splits the header and every row.
    If it leaves the header whole, the table has one column, and each split counts against it.
    """
    records = csv.reader(lines(sample), delimiter=separator, skipinitialspace=True)
    numbered = enumerate(islice(records, SAMPLE_ROWS), start=1)
    rows = [(number, cells[:MAX_COLUMNS]) for number, cells in numbered if "".join(cells).strip()]
    if not rows:
        return False, 0
    is_named = find_named_header([cells for _, cells in rows], expect) is not None
    share_split = sum(len(cells) > 1 for _, cells in rows) / len(rows)
    _, header = rows[find_header(rows, expect)]
    return is_named, share_split if len(header) > 1 else -share_split


def _rows(text: str, separator: str, name: str, skip_spaces: bool) -> list[Row]:
    return filled_rows(_records(text, separator, name, skip_spaces), name)


def _records(text: str, separator: str, name: str, skip_spaces: bool) -> Iterator[list[str]]:
    reader = csv.reader(lines(text), delimiter=separator, skipinitialspace=skip_spaces, strict=True)
    row = line = 1
    try:
        for record in reader:
            yield record
            row, line = row + 1, reader.line_num + 1
    except csv.Error as error:
        place = f"row {row}" if row == line else f"row {row} (line {line})"
        raise InputError(
            f"{name}, {place}: a cell opens a double quote that is not closed at the cell's end. "
            'Close it, and double any quote inside the cell ("").'
        ) from error


def _tabbed_rows(text: str, name: str, skip_spaces: bool) -> list[Row]:
    """Spreadsheets quote TSV as they do CSV; scripts write it bare, quotation marks and all."""
    if '"' not in text or not _could_be_bare(text):
        return _rows(text, "\t", name, skip_spaces)
    bare = filled_rows((line.split("\t") for line in lines(text)), name)
    try:
        unquoted = _rows(text, "\t", name, skip_spaces)
    except InputError:
        return bare
    # Fewer rows: a quotation mark that opens one document swallowed those after it.
    return unquoted if len(unquoted) == len(bare) else bare


def _could_be_bare(text: str) -> bool:
    """Whether the header is unquoted, and every line from there on is one whole row."""
    tabs = 0
    for number, line in enumerate(lines(text), start=1):
        if number > MAX_ROWS:
            return False
        if not tabs:
            tabs = line.count("\t")
            if tabs and line.startswith('"'):
                return False
        elif line.count("\t") != tabs and line.strip():
            return False
    return True

"""xlsx: find the one sheet that holds the table, and read its values as text."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

import openpyxl
import pandas as pd

from analysis._wording import listed, quoted
from analysis.errors import InputError
from analysis.tables._grid import filled_rows, frame_under_header
from analysis.tables._header import SAMPLE_ROWS, count_expected, find_header
from analysis.tables._limits import check_bytes
from analysis.tables._source import SAVE_AS

SIGNATURE = b"PK\x03\x04"

# Excel writes control characters as _x000D_, and openpyxl leaves them so.
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")


def read(content: bytes, name: str, expect: Sequence[str], keep_indent: bool) -> pd.DataFrame:
    try:
        _check_archive(content, name)
        # openpyxl warns about styles and extensions, which values do not depend on.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            with closing(book):
                rows = filled_rows(_records(_choose_sheet(book, name, expect)), name)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets its zip and XML parsers' many errors through.
        raise InputError(
            f"{name} is a damaged or incomplete workbook. Open it in a spreadsheet and save it "
            "again."
        ) from error
    return frame_under_header(rows, name, expect, keep_indent)


def _check_archive(content: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
    if not any(re.fullmatch(r"xl/workbook\d*\.xml", member.filename) for member in members):
        raise InputError(f"{name} is a zip archive or a document, not an xlsx workbook. {SAVE_AS}")
    check_bytes(sum(member.file_size for member in members), name, unpacked=True)


def _choose_sheet(book: openpyxl.Workbook, name: str, expect: Sequence[str]) -> Any:
    """Rank visible sheets: the expected headers first, then any table, then mere notes."""
    ranks = {}
    for sheet in book.worksheets:
        sample = filled_rows(islice(_records(sheet), SAMPLE_ROWS), name)
        if sample and sheet.sheet_state == "visible":
            position = find_header(sample, expect)
            header = sample[position][1]
            is_table = sum(map(bool, header)) > 1 and position + 1 < len(sample)
            ranks[sheet.title] = (is_table, count_expected(header, expect))
    if not ranks:
        raise InputError(
            f"{name} is empty: no visible sheet has a value in its first {SAMPLE_ROWS} rows. "
            "Put the table at the top of a sheet."
        )
    best = [title for title, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1:
        raise InputError(
            f"{name} has several sheets that could be the table: {listed(list(map(quoted, best)))}."
            " Hide or delete all but one, or save that one as CSV (UTF-8)."
        )
    return book[best[0]]


def _records(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs declare a wrong size, which would cut the table.
    for values in sheet.iter_rows(values_only=True):
        yield [_as_text(value) for value in values]


def _as_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        text = _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
        return text.replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"  # Excel's own precision, which hides 0.30000000000000004.
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)

"""The one reader of users' tables: CSV, TSV, JSON and xlsx, gzipped or not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from analysis._wording import listed, quoted
from analysis.errors import InputError
from analysis.tables import _delimited, _json, _source, _workbook
from analysis.tables._header import header_key

__all__ = ["Table", "read_table"]


@dataclass(frozen=True, eq=False)
class Table:
    """A file's cells as trimmed text, "" where empty, indexed by their row number in the file.

    `written` gives back the JSON texts whose characters moved in trimming, for offsets into them.
    """

    name: str
    frame: pd.DataFrame
    written: Mapping[str, str] = field(default_factory=dict)

    def has(self, wanted: str) -> bool:
        return header_key(wanted) in map(header_key, self.frame.columns)

    def column(self, wanted: str) -> str:
        """The header that matches `wanted`, whatever its case or surrounding space."""
        for header in self.frame.columns:
            if header_key(header) == header_key(wanted):
                return header
        headers = listed([quoted(header) for header in self.frame.columns], limit=60)
        raise InputError(
            f"{self.name} has no column {quoted(wanted)}. Its header row has {headers}. "
            "Choose one of those, or correct the header."
        )


def read_table(
    source: str | Path | BinaryIO,
    *,
    name: str | None = None,
    expect: Sequence[str] = (),
    keep_indent: bool = False,
) -> Table:
    """Read a whole table, or raise InputError.

    `name` is what messages call the file. `expect` lists headers that help to find the header
    row and the sheet; they are not required to be there. With `keep_indent`, cells keep the
    indentation of their first line, as code needs.
    """
    name = name or _source.name_of(source)
    content = _source.read_bytes(source, name)
    if content.startswith(_workbook.SIGNATURE):
        return Table(name, _workbook.read(content, name, expect, keep_indent))
    text = _source.decode(content, name)
    del content  # Up to half a gigabyte.
    if _json.recognises(text, name):
        return Table(name, *_json.read(text, name, keep_indent))
    return Table(name, _delimited.read(text, name, expect, keep_indent))

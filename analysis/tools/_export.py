"""What every tool's reader returns, and what they share."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from analysis._wording import listed, quoted
from analysis.errors import InputError
from analysis.tables import Table
from analysis.tables._header import header_key
from analysis.tables._limits import check_shape


@dataclass(frozen=True, eq=False)
class Export:
    """A tool's table, without the rows that are not answers. `notes` count those."""

    table: Table
    tool: str = ""
    notes: Sequence[str] = ()
    # The tool's own headers for a role, which are tried before the role's name.
    usual: dict[str, Sequence[str]] = field(default_factory=dict)
    # The outcomes to read when none is named.
    outcomes: Sequence[str] = ()
    # What the tool puts before the names that its user chose. They may be left off.
    prefixes: Sequence[str] = ()
    # Whether rows may be instructions or other pages, which have no item or no answer.
    has_other_rows: bool = False
    pairwise: bool = False
    rejected: int = 0
    simulated: bool = False
    # For a study's own export: what became of each row's work.
    status: pd.Series | None = None
    # Whether a trial has a row for each of its outputs, with `block`, `position` and `place`.
    together: bool = False

    def find(self, wanted: str) -> str | None:
        choices = (wanted, *(prefix + wanted for prefix in self.prefixes))
        return next(map(self.table.column, filter(self.table.has, choices)), None)

    def default(self, role: str) -> str | None:
        return next(filter(None, map(self.find, (*self.usual.get(role, ()), role))), None)

    def lacking(self, wanted: str, flag: str, hint: str = "", *, noun: str = "") -> InputError:
        """The refusal for a column that is not there. `flag` is empty if its name is fixed."""
        # The user's own columns would otherwise be lost among the tool's.
        headers = sorted(self.table.frame, key=lambda h: not str(h).startswith((*self.prefixes,)))
        names = listed([quoted(str(header)) for header in headers], limit=40)
        remedy = f"Name the {noun or flag}'s column (--{flag}), from among" if flag else "It has"
        return InputError(
            f"{self.table.name} has no column {quoted(wanted)}. {remedy} {names}. {hint}".strip()
        )


def table_of(rows: Sequence[dict[str, str]], numbers: Sequence[Any], name: str) -> Table:
    """Keys that differ only in case or spacing are one column, as headers are."""
    first: dict[str, str] = {}
    keys = dict.fromkeys(key for row in rows for key in row)
    headers = {key: first.setdefault(header_key(key), key) for key in keys}
    check_shape(name, rows=len(rows), columns=len(first), cells=len(rows) * len(first))
    records = [{headers[key]: cell for key, cell in row.items()} for row in rows]
    index = pd.Index(numbers, name="row")
    return Table(name, pd.DataFrame(records, index=index, dtype=str).fillna(""))


def with_columns(table: Table, rows: Sequence[dict[str, str]]) -> Table:
    """The table and, for each of its rows, further cells."""
    added = table_of(rows, list(table.frame.index), table.name).frame
    new = added.drop(columns=[header for header in added if table.has(str(header))])
    return Table(table.name, pd.concat([table.frame, new], axis=1))


def parsed(cell: str) -> Any:
    """A cell's JSON object or array, or else None."""
    try:
        return json.loads(cell) if cell.startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def flattened(name: str, value: object, depth: int = 20) -> Iterator[tuple[str, str]]:
    """Nested JSON as cells, under headers like `Answer.fits`."""
    if depth and isinstance(value, list) and len(value) == 1:
        yield from flattened(name, value[0], depth - 1)
    elif depth and isinstance(value, dict):
        # A group of radio buttons is {"yes": true, "no": false}.
        if len(value) > 1 and all(isinstance(each, bool) for each in value.values()):
            yield name, as_cell("|".join(key for key, chosen in value.items() if chosen))
        for key, each in value.items():
            yield from flattened(f"{name}.{as_cell(key)}", each, depth - 1)
    elif depth and value is not None:
        yield name, as_cell(value)


def as_cell(value: object) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value)
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text).strip()

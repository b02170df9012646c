"""Tables whose headers, or ids, name the stimulus: `t1_a` is item t1 under condition a."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import pandas as pd

from analysis._values import holds_values
from analysis._wording import listed, quoted
from analysis.errors import InputError
from analysis.options import Columns
from analysis.tables import Table, read_table
from analysis.tables._header import header_key
from analysis.tools import Export
from analysis.tools._export import table_of

ROLES = ("item", "condition", "outcome", "worker", "first", "second")
# Qualtrics's display orders, timings and "other" boxes are named after their question.
_NOT_AN_ANSWER = re.compile(r"_DO(_|$)|_TEXT$|_(First Click|Last Click|Page Submit|Click Count)$")
_MOST_READINGS = 100
_LONGEST_NAME = 300

# What a name stands for, by role.
Meaning = dict[str, str]


def to_long(export: Export, columns: Columns) -> Export:
    """One row for each answer. Roles that the names do not give come from ordinary columns."""
    if columns.wide and columns.column_map is not None:
        raise InputError(
            "Give a pattern of names (--wide) or a table of them (--columns), not both."
        )
    names = _Pattern(columns.wide) if columns.wide else _Map(columns)
    ids = export.find(columns.item) if columns.item else export.default("item")
    if ids and "item" in names.roles and "outcome" not in names.roles:
        cells = export.table.frame[ids]
        if meanings := names.meanings(list(cells.unique())):
            return _from_ids(export, cells, meanings)
    return _from_headers(export, columns, names)


class _Pattern:
    def __init__(self, pattern: str) -> None:
        self.described = f"the pattern {quoted(pattern)} (--wide)"
        parts = re.split(r"\{(\w*)\}", pattern.strip())
        self._literals, self.roles = parts[::2], [role.casefold() for role in parts[1::2]]
        is_parted = all(self._literals[1:-1]) and len(set(self.roles)) == len(self.roles)
        if not (self.roles and is_parted and set(self.roles) <= set(ROLES)):
            raise InputError(
                f"Write {self.described} like “{{item}}_{{condition}}”, with something between "
                f"the parts. It may use each of {listed([f'{{{r}}}' for r in ROLES], 6)} once."
            )

    def meanings(self, names: Sequence[str]) -> dict[str, Meaning]:
        """`doc_1_kw_attn` can be parted in three ways. The parts that others share are right."""
        readings = {
            name: list(islice(_readings(name, self._literals), _MOST_READINGS))
            for name in names
            if len(name) <= _LONGEST_NAME
        }
        shared = Counter(part for each in readings.values() for r in each for part in enumerate(r))

        def support(reading: tuple[str, ...]) -> tuple[int, int]:
            counts = [shared[part] for part in enumerate(reading)]
            return min(counts), math.prod(counts)

        return {
            name: dict(zip(self.roles, max(each, key=support), strict=True))
            for name, each in readings.items()
            if each
        }


def _readings(name: str, literals: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Every way to find values between the literals."""
    lead, *rest = literals
    if name[: len(lead)].lower() != lead.lower():
        return
    name = name[len(lead) :]
    if not rest:
        yield from [()] * (not name)
        return
    if not name.lower().endswith(rest[-1].lower()):
        return
    for end in range(1, len(name) + 1):
        if name[:end].strip():
            yield from ((name[:end].strip(), *more) for more in _readings(name[end:], rest))


class _Map:
    def __init__(self, columns: Columns) -> None:
        assert columns.column_map is not None
        table = read_table(columns.column_map, expect=("column", "item", "condition"))
        self.described = f"{table.name} (--columns)"
        self.roles = list(filter(table.has, ROLES))
        if not (table.has("column") and self.roles):
            raise InputError(f"{self.described} needs the headers column, item and condition.")
        frame = table.frame[[table.column(header) for header in ("column", *self.roles)]]
        keys = frame.iloc[:, 0].map(header_key)
        for rows, problem in (
            ((frame == "").any(axis=1), "a cell is empty. Fill it in, or remove the row"),
            (keys.duplicated(), "that column is on an earlier row too. Keep one"),
        ):
            if rows.any():
                raise InputError(f"{self.described}, row {frame.index[rows][0]}: {problem}.")
        self.columns = list(frame.iloc[:, 0])
        self._meanings = {
            header_key(name): dict(zip(self.roles, values, strict=True))
            for name, *values in frame.itertuples(index=False)
        }

    def meanings(self, names: Sequence[str]) -> dict[str, Meaning]:
        return {n: self._meanings[header_key(n)] for n in names if header_key(n) in self._meanings}


def _from_ids(export: Export, ids: pd.Series, meanings: dict[str, Meaning]) -> Export:
    known = ids.isin(list(meanings))
    parts = table_of([meanings[each] for each in ids[known]], list(ids.index[known]), "").frame
    frame = export.table.frame[known]
    frame = frame.drop(columns=[h for h in frame if header_key(str(h)) in parts])
    notes = [_summary(f"The ids under {quoted(str(ids.name))}", meanings)]
    if len(other := ids[~known & (ids != "")]):
        notes.append(
            f"Rows with other ids, such as {quoted(other.iloc[0])}, left out: {len(other):,}."
        )
    return replace(
        export,
        table=Table(export.table.name, pd.concat([parts, frame], axis=1)),
        notes=[*export.notes, *notes],
        usual=export.usual | {role: [role] for role in parts.columns},
        status=None if export.status is None else export.status[known],
    )


def _from_headers(export: Export, columns: Columns, names: _Pattern | _Map) -> Export:
    frame, notes = export.table.frame, list(export.notes)
    named = {"worker": columns.worker, "item": columns.item, "condition": columns.condition}
    ordinary = {}
    for role in ROLES:
        wanted = named.get(role)
        if header := export.find(wanted) if wanted else export.default(role):
            ordinary[role] = header
        elif wanted:
            raise export.lacking(wanted, role)
    ordinary = {r: h for r, h in ordinary.items() if r not in (*names.roles, "outcome")}
    meanings = _answer_columns(export, columns, names, set(ordinary.values()), notes)
    notes.append(_summary(f"The columns of answers ({len(meanings):,})", meanings))
    if "worker" not in (*names.roles, *ordinary):
        notes.append("Each row is read as one rater. If a column names them, say which (--worker).")
    lone = next(iter(columns.outcomes), "choice" if columns.pairwise else "value")
    # The outcomes of one stimulus share a row, and a stimulus that was asked twice has two.
    stimuli: dict[tuple, dict[str, str]] = defaultdict(dict)
    asked: Counter[tuple] = Counter()
    for header, meaning in meanings.items():
        asked[whole := tuple(meaning.items())] += 1
        place = tuple((role, value) for role, value in whole if role != "outcome")
        stimuli[asked[whole], place][meaning.get("outcome", lone)] = header
    rows, numbers = [], []
    for at, (number, cells) in enumerate(zip(frame.index, frame.to_dict("records"), strict=True)):
        shared = {"worker": f"row {at + 1}"} | {role: cells[h] for role, h in ordinary.items()}
        for (_, place), headers in stimuli.items():
            values = {outcome: cells[header] for outcome, header in headers.items()}
            if any(values.values()):  # Most people see only some of the stimuli.
                rows.append(values | shared | dict(place))
                numbers.append(number)
    if not rows:
        raise InputError(f"{export.table.name} has no answers in the columns of {names.described}.")
    table = table_of(rows, numbers, export.table.name)
    outcomes = dict.fromkeys(each.get("outcome", lone) for each in meanings.values())
    return Export(
        table,
        export.tool,
        notes,
        usual={role: [role] for role in ROLES},
        outcomes=list(filter(table.has, outcomes)),
        rejected=export.rejected,
    )


def _answer_columns(
    export: Export, columns: Columns, names: _Pattern | _Map, taken: set[str], notes: list[str]
) -> dict[str, Meaning]:
    frame = export.table.frame
    headers = [header for header in frame.columns if header not in taken]
    if isinstance(names, _Map):
        if absent := [quoted(each) for each in names.columns if not export.find(each)]:
            raise InputError(
                f"{export.table.name} has no column {listed(absent)}. Correct {names.described}."
            )
        return {str(export.find(n)): each for n, each in names.meanings(names.columns).items()}
    headers = [header for header in headers if not _NOT_AN_ANSWER.search(header)]
    bare = {h.removeprefix(p): h for p in export.prefixes for h in headers if h.startswith(p)}
    meanings = {bare[name]: each for name, each in names.meanings(list(bare)).items()}
    if not (meanings := meanings or names.meanings(headers)):
        raise InputError(
            f"No column of {export.table.name} fits {names.described}. It has "
            f"{listed([quoted(header) for header in headers], limit=40)}."
        )
    # PROLIFIC_PID fits {item}_{condition} too, but shares neither part with any other column.
    shared = Counter(part for meaning in meanings.values() for part in meaning.items())
    kept = [h for h, each in meanings.items() if any(shared[part] > 1 for part in each.items())]
    kept = kept or list(meanings)
    if not columns.pairwise:
        # A column of words may be a comment, but not if it is one of a question's many.
        numeric = [header for header in kept if holds_values(frame[header], columns.scores)]
        asked = {part for h in numeric for part in meanings[h].items() if part[0] != "item"}
        alike = [h for h in kept if {p for p in meanings[h].items() if p[0] != "item"} <= asked]
        kept = (alike if asked else numeric) or kept
    if ignored := [quoted(header) for header in meanings if header not in kept]:
        notes.append(f"These fit the pattern, but are not read as answers: {listed(ignored)}.")
    return {header: meanings[header] for header in kept}


def _summary(subject: str, meanings: dict[str, Meaning]) -> str:
    parts = []
    for role in next(iter(meanings.values())):
        values = list(dict.fromkeys(quoted(meaning[role]) for meaning in meanings.values()))
        parts.append(f"{role} {listed(values)}")
    return f"{subject} are read as {'; '.join(parts)}."

"""MTurk's batch results, as Amazon or a spreadsheet saved them."""

import json
import re
from collections.abc import Iterator

import pandas as pd

from analysis._wording import quoted
from analysis.errors import InputError
from analysis.tables import Table

_ANSWERS = "Answer.taskAnswers"
# Amazon writes Pacific time or UTC.
_ZONES = {"PDT": "-0700", "PST": "-0800", "UTC": "+0000", "GMT": "+0000"}
_DATE_FORMS = ("%a %b %d %H:%M:%S %z %Y", "%Y-%m-%d %H:%M:%S %z")


def is_batch(table: Table) -> bool:
    return table.has("WorkerId") and table.has("HITId")


def unpack_batch(table: Table) -> tuple[Table, int, list[str]]:
    """The rows that were not rejected, with a column for each answer; how many were; and notes."""
    frame, rejected = table.frame, 0
    if table.has("AssignmentStatus"):
        is_rejected = frame[table.column("AssignmentStatus")].str.casefold() == "rejected"
        frame, rejected = frame[~is_rejected], int(is_rejected.sum())
    notes = [f"This is an MTurk batch. Rejected rows left out: {rejected:,}."]
    if table.has("AssignmentId"):
        # Batches that were downloaded twice and joined repeat their assignments.
        repeated = frame.duplicated() & (frame[table.column("AssignmentId")] != "")
        if repeated.any():
            frame = frame[~repeated]
            notes.append(f"Exact repeats of an assignment left out: {repeated.sum():,}.")
    if table.has(_ANSWERS):
        cells = frame[table.column(_ANSWERS)].items()
        rows = [_task_answers(cell, f"{table.name}, row {row}") for row, cell in cells]
        unpacked = pd.DataFrame(rows, index=frame.index, dtype=str).fillna("")
        frame = frame.join(unpacked.drop(columns=frame.columns, errors="ignore"))
    if table.has("AcceptTime") and table.has("SubmitTime"):
        accepted, submitted = (_dates(frame[table.column(c)]) for c in ("AcceptTime", "SubmitTime"))
        if len(frame) and submitted.notna().all():
            first, last = (f"{day:%Y-%m-%d %H:%M}" for day in (submitted.min(), submitted.max()))
            notes.append(f"Answers were submitted from {first} to {last} UTC.")
        if not table.has("WorkTimeInSeconds"):
            seconds = (submitted - accepted).dt.total_seconds()
            frame = frame.assign(WorkTimeInSeconds=seconds.astype(str).where(seconds.notna(), ""))
    return Table(table.name, frame), rejected, notes


def _dates(cells: pd.Series) -> pd.Series:
    zoned = cells.str.replace("|".join(_ZONES), lambda zone: _ZONES[zone[0]], regex=True)
    first, second = (
        pd.to_datetime(zoned, format=f, utc=True, errors="coerce") for f in _DATE_FORMS
    )
    return first.where(first.notna(), second)


def _task_answers(cell: str, place: str) -> dict[str, str]:
    try:
        return dict(_flattened("Answer", json.loads(cell))) if cell else {}
    except (ValueError, RecursionError):
        raise InputError(
            f"{place}: {_ANSWERS} is not JSON: {quoted(cell)}. A spreadsheet cuts cells at 32,767 "
            "characters; use the file as it was downloaded."
        ) from None


def _flattened(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and len(value) == 1:
        yield from _flattened(name, value[0])
    elif isinstance(value, dict):
        # A group of radio buttons is {"yes": true, "no": false}.
        if len(value) > 1 and all(isinstance(each, bool) for each in value.values()):
            yield name, "|".join(key for key, chosen in value.items() if chosen)
        for key, each in value.items():
            yield from _flattened(f"{name}.{_storable(key)}", each)
    elif value is not None:
        yield name, _storable(value) if isinstance(value, str) else json.dumps(value)


def _storable(text: str) -> str:
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text).strip()

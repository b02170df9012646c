"""MTurk's batch results, as Amazon or a spreadsheet saved them."""

import json

import pandas as pd

from analysis._wording import quoted
from analysis.errors import InputError
from analysis.tables import Table
from analysis.tools._export import Export, flattened, with_columns

_ANSWERS = "Answer.taskAnswers"
# Amazon writes Pacific time or UTC.
_ZONES = {"PDT": "-0700", "PST": "-0800", "UTC": "+0000", "GMT": "+0000"}
_DATE_FORMS = ("%a %b %d %H:%M:%S %z %Y", "%Y-%m-%d %H:%M:%S %z")


def recognises(table: Table) -> bool:
    return table.has("WorkerId") and table.has("HITId")


def unpack(table: Table) -> Export:
    """The rows that were not rejected, with a column for each answer."""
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
        frame = with_columns(Table(table.name, frame), rows).frame
    if table.has("AcceptTime") and table.has("SubmitTime"):
        accepted, submitted = (_dates(frame[table.column(c)]) for c in ("AcceptTime", "SubmitTime"))
        if len(frame) and submitted.notna().all():
            first, last = (f"{day:%Y-%m-%d %H:%M}" for day in (submitted.min(), submitted.max()))
            notes.append(f"Answers were submitted from {first} to {last} UTC.")
        if not table.has("WorkTimeInSeconds"):
            seconds = (submitted - accepted).dt.total_seconds()
            frame = frame.assign(WorkTimeInSeconds=seconds.astype(str).where(seconds.notna(), ""))
    return Export(
        Table(table.name, frame),
        "MTurk",
        notes,
        usual={"worker": ["WorkerId"], "item": ["HITId"]},
        prefixes=["Answer.", "Input."],
        rejected=rejected,
    )


def _dates(cells: pd.Series) -> pd.Series:
    zoned = cells.str.replace("|".join(_ZONES), lambda zone: _ZONES[zone[0]], regex=True)
    first, second = (
        pd.to_datetime(zoned, format=f, utc=True, errors="coerce") for f in _DATE_FORMS
    )
    return first.where(first.notna(), second)


def _task_answers(cell: str, place: str) -> dict[str, str]:
    try:
        return dict(flattened("Answer", json.loads(cell))) if cell else {}
    except (ValueError, RecursionError):
        raise InputError(
            f"{place}: {_ANSWERS} is not JSON: {quoted(cell)}. A spreadsheet cuts cells at 32,767 "
            "characters; use the file as it was downloaded."
        ) from None

"""Anyone's ratings: a tidy file, an MTurk batch, or a study's own answers.csv."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from analysis._mturk import is_batch, unpack_batch
from analysis._suspects import repeated_rows
from analysis._values import foil_marks, outcome_values, parse_scores
from analysis._wording import listed, quoted
from analysis.errors import InputError
from analysis.export import without_guard
from analysis.options import Columns
from analysis.plan import Outcome, Plan
from analysis.presets import PRED, is_pred
from analysis.tables import Table, read_table
from analysis.tables._header import header_key

__all__ = ["Columns", "Ratings", "parse_scores", "read_ratings"]

MOST_CONDITIONS = 30
_SECONDS = {"time", "server_time", "seconds", "worktimeinseconds"}
_RESERVED = ("worker", "item", "condition", "status", "band", "true_topic")
# Headers by which a study's own export is known.
_OURS = ("worker", "status", "source", "server_time")
_WHOLE_BATCH = "All answers"


@dataclass(frozen=True, eq=False)
class Ratings:
    """`notes` say what was left out of the file, and why."""

    answers: pd.DataFrame
    plan: Plan
    notes: list[str]
    rejected: int = 0


def read_ratings(
    source: str | Path | BinaryIO,
    *,
    baseline: str | None,
    columns: Columns | None = None,
    name: str | None = None,
) -> Ratings:
    """Read a file, or raise InputError. A `baseline` of None takes the first condition."""
    columns = columns or Columns()
    if columns.scale and not columns.scale[0] < columns.scale[1]:
        raise InputError("Give the scale's lowest value first, and then its highest (--scale).")
    named = [columns.worker, columns.item, columns.condition, *columns.outcomes]
    table = read_table(source, name=name, expect=[header for header in named if header])
    notes: list[str] = []
    rejected = 0
    if batch := is_batch(table):
        table, rejected, notes = unpack_batch(table)
    if table.frame.empty:
        raise InputError(
            f"Every row of {table.name} was rejected, which leaves nothing to analyse."
        )
    ours = all(map(table.has, _OURS))
    if ours and table.has("other"):
        raise InputError(
            f"{table.name} holds pairwise choices. Analyse the study's replication archive instead."
        )
    roles = {
        "worker": columns.worker or ("WorkerId" if batch else "worker"),
        "item": columns.item or ("HITId" if batch else "item"),
        "condition": columns.condition or "condition",
    }
    # Many batches are posted for one system each. Whoever names a baseline expects several.
    if batch and not (columns.condition or baseline or _found(table, "condition")):
        del roles["condition"]
        notes.append(
            "The batch is read as one condition. For several, name their column (--condition)."
        )
    answers = pd.DataFrame({role: _labels(table, header, role) for role, header in roles.items()})
    if "condition" not in roles:
        answers["condition"] = _WHOLE_BATCH
    if ours:
        answers["status"] = table.frame[table.column("status")]
        notes.append("This is a study's own export, so only completed work is counted.")

    usual = [header for header in ("conf", "pred", "correct", "time") if table.has(header)]
    if ours:
        usual = _own_outcomes(table, usual)
    wanted = columns.outcomes or (usual if usual and not table.has("value") else ["value"])
    headers = {asked: _header(table, asked, "outcome") for asked in wanted}
    outcomes = []
    # The results are keyed by the names that were asked for.
    for asked, header in headers.items():
        if asked in _RESERVED:
            raise InputError(f"{quoted(asked)} cannot be an outcome. Rename that column.")
        seconds = header_key(header).removeprefix("answer.") in _SECONDS
        cells = table.frame[header]
        values, doubts = outcome_values(cells, file=table.name, columns=columns, seconds=seconds)
        answers[asked] = values
        outcomes.append(_outcome(asked, header, values, seconds))
        notes += doubts
    notes += repeated_rows(table.frame)
    if foil := _found(table, "foil"):
        notes += _set_foils_aside(answers, table.frame[foil], outcomes, table.name)
    if empty := int((table.frame[list(headers.values())] == "").all(axis=1).sum()):
        notes.append(f"Left out: {empty:,} row{'s' * (empty > 1)} with no value.")
    for target, choices in (("true_topic", ("true_topic", "topic")), ("band", ("band",))):
        if found := next(filter(table.has, choices), None):
            answers[target] = table.frame[table.column(found)].map(without_guard)

    conditions = _conditions(answers["condition"], table.name, notes)
    if baseline is None or (not baseline and len(conditions) == 1):
        baseline = conditions[0]
    baseline = find_baseline(baseline, conditions, table.name)
    plan = Plan(
        conditions={name: name for name in [baseline, *conditions]},
        baseline=baseline,
        outcomes=outcomes,
        simulated=ours and bool((table.frame[table.column("source")] == "simulated").any()),
    )
    return Ratings(answers.dropna(subset=list(wanted), how="all"), plan, notes, rejected)


def find_baseline(wanted: str, conditions: Sequence[str], file: str) -> str:
    alike = [name for name in conditions if header_key(name) == header_key(wanted)]
    if wanted in conditions or len(alike) == 1:
        return wanted if wanted in conditions else alike[0]
    problem = f"{file} has no condition {quoted(wanted)}" if wanted else "Name the baseline"
    names = listed([quoted(name) for name in conditions], limit=MOST_CONDITIONS)
    raise InputError(f"{problem}. Choose one of {names} (--baseline).")


def _own_outcomes(table: Table, usual: list[str]) -> list[str]:
    """A study's export names its main outcome. In one that is too old to, accuracy leads."""
    named = table.frame[table.column("main_outcome")] if table.has("main_outcome") else ["correct"]
    return list(dict.fromkeys([*filter(table.has, list(named)[:1]), *usual]))


def _found(table: Table, wanted: str) -> str | None:
    """A batch's columns may be named without their prefix."""
    choices = (wanted, f"Answer.{wanted}", f"Input.{wanted}")
    return next(map(table.column, filter(table.has, choices)), None)


def _header(table: Table, wanted: str, flag: str) -> str:
    if header := _found(table, wanted):
        return header
    # A batch's own columns would otherwise be lost among Amazon's.
    own = [each for each in table.frame.columns if each.startswith(("Input.", "Answer."))]
    choices = own if own and is_batch(table) else table.frame.columns
    raise InputError(
        f"{table.name} has no column {quoted(wanted)}. Name the {flag}'s column (--{flag}), "
        f"from among {listed([quoted(each) for each in choices], limit=60)}."
    )


def _set_foils_aside(
    answers: pd.DataFrame, cells: pd.Series, outcomes: list[Outcome], file: str
) -> list[str]:
    """Mark the foils, which `pred` leaves out, and say what becomes of them."""
    notes = [
        f"{quoted(each.title)} includes any foils. If it is a Yes rate, call its column “pred”, "
        "which counts true topics only."
        for each in outcomes
        if each.kind == "rate"
        and not is_pred(each.name)
        and each.title not in ("correct", cells.name)
    ]
    if any(is_pred(each.name) for each in outcomes):
        answers["foil"] = foil_marks(cells, file)
        if foils := int(answers["foil"].sum()):
            notes.append(f"Foils left out of “pred”, which counts true topics only: {foils:,}.")
    return notes


def _labels(table: Table, wanted: str, flag: str) -> pd.Series:
    header = _header(table, wanted, flag)
    labels = table.frame[header]
    if len(empty := labels.index[labels == ""]):
        raise InputError(
            f"{table.name}, row {listed(list(empty))}: nothing under {quoted(header)}. Every "
            "answer needs its rater, item and condition. Fill the cells, or remove the rows."
        )
    return labels.map(without_guard)


def _outcome(name: str, header: str, values: pd.Series, seconds: bool) -> Outcome:
    if seconds:
        return Outcome(name=name, title=header, kind="seconds")
    is_rate = values.dropna().isin([0, 1]).all()
    of_pred = {"unless": PRED.unless, "labels": PRED.labels if is_rate else {}}
    outcome = Outcome(name=name, title=header, kind="rate" if is_rate else "rating")
    return outcome.model_copy(update=of_pred) if is_pred(name) else outcome


def _conditions(cells: pd.Series, file: str, notes: list[str]) -> list[str]:
    conditions = sorted(cells.unique())
    if len(conditions) > MOST_CONDITIONS:
        raise InputError(
            f"{file} has {len(conditions):,} conditions, such as {quoted(conditions[0])}; the most "
            f"is {MOST_CONDITIONS}. Check which column names the condition (--condition)."
        )
    if len(conditions) == 1:
        notes.append("There is only one condition, so there is nothing to compare.")
    keys = [header_key(name) for name in conditions]
    if alike := [quoted(name) for name in conditions if keys.count(header_key(name)) > 1]:
        raise InputError(
            f"{file}: the conditions {listed(alike)} differ only in case or spacing. Spell each "
            "condition one way, or give different ones different names."
        )
    return conditions

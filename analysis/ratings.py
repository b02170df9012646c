"""Anyone's ratings: a tidy or wide table, pairwise choices, or another tool's export."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from analysis._choices import choice_values
from analysis._columns import answer_rows, long_table, outcome_headers, role_headers
from analysis._values import foil_marks, outcome_values, parse_scores
from analysis._wording import listed, quoted
from analysis.errors import InputError
from analysis.export import without_guard
from analysis.options import Columns
from analysis.plan import AnalysisPlan, Outcome, numbers
from analysis.presets import PRED, PREFERENCE, is_pred
from analysis.tables._header import header_key

__all__ = ["Columns", "Ratings", "parse_scores", "read_ratings"]

MOST_CONDITIONS = 30
_SECONDS = {"time", "server_time", "seconds", "worktimeinseconds", "lead_time"}
_SOURCES = ("person", "simulated", "model")
_ONE_CONDITION = "All answers"


@dataclass(frozen=True, eq=False)
class Ratings:
    """`notes` say what was left out of the file, and why."""

    answers: pd.DataFrame
    plan: AnalysisPlan
    notes: list[str]
    rejected: int = 0
    by_models: bool = False


def read_ratings(
    source: str | Path | BinaryIO,
    *,
    baseline: str | None,
    columns: Columns | None = None,
    name: str | None = None,
    needs_condition: bool = True,
    of_people: bool = True,
) -> Ratings:
    """Read a file, or raise InputError. A `baseline` of None takes the first condition."""
    columns = columns or Columns()
    if columns.scale and not columns.scale[0] < columns.scale[1]:
        raise InputError("Give the scale's lowest value first, and then its highest (--scale).")
    export, columns = long_table(source, columns, name)
    file, notes = export.table.name, list(export.notes)
    pairwise = columns.pairwise or export.pairwise
    # Many batches are posted for one system each. Whoever names a baseline expects several.
    is_optional = not baseline and (bool(export.tool) or not needs_condition)
    roles = role_headers(export, columns, pairwise, condition_is_optional=is_optional)
    headers = outcome_headers(export, columns, pairwise)
    frame = answer_rows(export, roles["item"], list(headers.values()), notes)
    answers = pd.DataFrame({role: _labels(frame[header], file) for role, header in roles.items()})
    if "condition" not in roles:
        answers["condition"] = _ONE_CONDITION
    if "condition" not in roles and needs_condition:
        notes.append(
            "The file is read as one condition. For several, name their column (--condition)."
        )
    if export.status is not None:
        answers["status"] = export.status

    outcomes = []
    # The results are keyed by the names that were asked for.
    for asked, header in headers.items():
        if pairwise:
            outcome = _preference(asked, is_only=len(headers) == 1)
            sides = answers["condition"], answers["other"]
            values, doubts = choice_values(frame[header], *sides, file=file, columns=columns)
        else:
            seconds = header_key(header).removeprefix("answer.") in _SECONDS
            values, doubts = outcome_values(
                frame[header], file=file, columns=columns, seconds=seconds
            )
            outcome = _outcome(asked, header, values, seconds, columns.scale)
        answers[outcome.source] = values
        outcomes.append(outcome)
        notes += doubts
    if export.together:
        for column in ("block", "position", "place"):
            answers[column] = numbers(frame, export.table.column(column))
        # Time is the whole screen's, so it belongs to no condition.
        outcomes = [
            each.model_copy(update={"kind": "number", "together": True})
            for each in outcomes
            if each.kind != "seconds"
        ] or outcomes
    if foil := export.find("foil"):
        notes += _set_foils_aside(answers, frame[foil], outcomes, file)
    for target, choices in (("true_topic", ("true_topic", "topic")), ("band", ("band",))):
        if found := next(filter(export.table.has, choices), None):
            answers[target] = frame[export.table.column(found)].map(without_guard)

    by_model = _by_model(frame, export.find("source") if of_people else None, roles)
    if by_model.all() and needs_condition:
        notes.append(f"{file} holds answers from language models, which are not people's.")
    elif by_model.any() and not by_model.all():
        answers = answers[~by_model.to_numpy()]
        notes.append(f"Rows left out because their “source” is “model”: {by_model.sum():,}.")

    conditions = _conditions(answers.filter(["condition", "other"]), file)
    if len(conditions) == 1 and needs_condition:
        notes.append("There is only one condition, so there is nothing to compare.")
    if baseline is None or (not baseline and (pairwise or len(conditions) == 1)):
        baseline = conditions[0]
    baseline = find_baseline(baseline, conditions, file)
    plan = AnalysisPlan(
        conditions={name: name for name in [baseline, *conditions]},
        baseline=baseline,
        outcomes=outcomes,
        simulated=export.simulated,
    )
    answered = answers.dropna(subset=[each.source for each in outcomes], how="all")
    return Ratings(answered.reset_index(drop=True), plan, notes, export.rejected, all(by_model))


def find_baseline(wanted: str, conditions: Sequence[str], file: str) -> str:
    alike = [name for name in conditions if header_key(name) == header_key(wanted)]
    if wanted in conditions or len(alike) == 1:
        return wanted if wanted in conditions else alike[0]
    problem = f"{file} has no condition {quoted(wanted)}" if wanted else "Name the baseline"
    names = listed([quoted(name) for name in conditions], limit=MOST_CONDITIONS)
    raise InputError(f"{problem}. Choose one of {names} (--baseline).")


def _by_model(frame: pd.DataFrame, source: str | None, roles: dict[str, str]) -> pd.Series:
    """The rows of a study's judges. In other files, a “source” can say who wrote a text."""
    if not source or source in roles.values() or not frame[source].isin(_SOURCES).all():
        return pd.Series(False, index=frame.index)
    return (frame[source] == "model").groupby(frame[roles["worker"]].to_numpy()).transform("all")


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


def _labels(labels: pd.Series, file: str) -> pd.Series:
    if len(empty := labels.index[labels == ""].unique()):
        raise InputError(
            f"{file}, row {listed(list(empty))}: nothing under {quoted(str(labels.name))}. Every "
            "answer needs its rater, item and condition. Fill the cells, or remove the rows."
        )
    return labels.map(without_guard)


def _preference(name: str, *, is_only: bool) -> Outcome:
    is_default = name == PREFERENCE.name or (is_only and name == "choice")
    return PREFERENCE if is_default else Outcome(name=name, title=name, kind="preference")


def _outcome(
    name: str, header: str, values: pd.Series, seconds: bool, scale: tuple[float, float] | None
) -> Outcome:
    if seconds:
        return Outcome(name=name, title=header, kind="seconds")
    is_rate = values.dropna().isin([0, 1]).all()
    of_pred = {"unless": PRED.unless, "labels": PRED.labels if is_rate else {}}
    low, high = scale if scale and not is_rate and all(map(math.isfinite, scale)) else (None, None)
    outcome = Outcome(
        name=name, title=header, kind="rate" if is_rate else "rating", low=low, high=high
    )
    return outcome.model_copy(update=of_pred) if is_pred(name) else outcome


def _conditions(cells: pd.DataFrame, file: str) -> list[str]:
    conditions = sorted(set(cells.to_numpy().ravel()))
    if len(conditions) > MOST_CONDITIONS:
        raise InputError(
            f"{file} has {len(conditions):,} conditions, such as {quoted(conditions[0])}; the most "
            f"is {MOST_CONDITIONS}. Check which column names the condition (--condition)."
        )
    keys = [header_key(name) for name in conditions]
    if alike := [quoted(name) for name in conditions if keys.count(header_key(name)) > 1]:
        raise InputError(
            f"{file}: the conditions {listed(alike)} differ only in case or spacing. Spell each "
            "condition one way, or give different ones different names."
        )
    return conditions

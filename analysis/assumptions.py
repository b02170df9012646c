"""The variances that a question of power rests on: typical ones, or a pilot's."""

import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from analysis._wording import quoted
from analysis.any_file import Columns, preview_file, read_any
from analysis.errors import InputError
from analysis.findings import counted
from analysis.number_text import share_text
from analysis.plan import Outcome, on_model_scale, outcome_answers
from analysis.power import pilot_choice_variances, pilot_variances
from analysis.simulation import TYPICAL_CHOICE_SHARES, TYPICAL_SHARES, Variances
from analysis.tables import _source


@dataclass(frozen=True)
class Kind:
    title: str
    small_difference: float
    sd: float | None
    shares: Variances = TYPICAL_SHARES


KINDS = {
    "rating": Kind("A rating from 1 to 5", 0.16, 0.95),
    "rate": Kind("A share, such as accuracy", 0.07, 0.45),
    "preference": Kind("A choice between two", 0.1, 0.5, TYPICAL_CHOICE_SHARES),
    "seconds": Kind("Time", 0.1, 0.6),
    "number": Kind("Another number or scale", 0.16, None),
}


@dataclass(frozen=True)
class Assumptions:
    outcome: Outcome
    variances: Variances
    notes: list[str]

    @property
    def small_difference(self) -> float:
        return KINDS[self.outcome.kind].small_difference * (_width(self.outcome) or 1)


def typical(outcome: Outcome, sd: float | None = None) -> Assumptions:
    variances = KINDS[outcome.kind].shares.with_sd(sd or _typical_sd(outcome))
    note = (
        f"Without a pilot, this assumes {_described(variances, outcome)}. Raters who disagree "
        "about which condition is better can make power far lower."
    )
    return Assumptions(outcome, variances, [*_cautions(outcome), note])


def from_pilot(pilot: Path | BinaryIO, columns: Columns, planned: Outcome | None) -> Assumptions:
    """Of the outcome that `columns` names; or else the planned one, or the pilot's main one."""
    name = _source.name_of(pilot)
    content = _source.read_bytes(pilot, name)
    if not (columns.condition or columns.wide or columns.column_map):
        suggested = preview_file(io.BytesIO(content), name=name).suggested
        columns = replace(columns, pairwise=suggested.pairwise)
    ratings, _ = read_any(io.BytesIO(content), baseline=None, columns=columns, name=name)
    outcomes, notes = ratings.plan.outcomes, list(ratings.notes)
    outcome = outcomes[0]
    if planned and planned.name and not columns.outcomes:
        outcome = next((each for each in outcomes if each.name == planned.name), outcome)
        if outcome.name != planned.name:
            notes.insert(0, f"The pilot has no {quoted(planned.name)}, which is your main outcome.")
    rows = outcome_answers(counted(ratings.answers), outcome).dropna(subset="value")
    estimate = pilot_choice_variances if outcome.kind == "preference" else pilot_variances
    variances, gaps = estimate(on_model_scale(rows, outcome))
    source = (
        f"The pilot's {len(rows):,} {'simulated ' * ratings.plan.simulated}answers give "
        f"{outcome.title}{' (log seconds)' * (outcome.kind == 'seconds')} "
        f"{_described(variances, outcome)}. A small pilot's figures are rough."
    )
    measured = planned if planned and planned.name == outcome.name else outcome
    return Assumptions(measured, variances, [*_cautions(measured), source, *gaps, *notes])


def _typical_sd(outcome: Outcome) -> float:
    width = _width(outcome)
    if (sd := KINDS["rating" if width else outcome.kind].sd) is None:
        raise InputError("No SD is typical of such an outcome. Give the SD, or a pilot.")
    return sd * (width or 1)


def _width(outcome: Outcome) -> float | None:
    """Of a known scale, where one of five points is 1."""
    if outcome.kind not in ("rating", "number") or outcome.low is None or outcome.high is None:
        return None
    return (outcome.high - outcome.low) / 4


def _cautions(outcome: Outcome) -> list[str]:
    # Every item comes in the phase that an outcome is measured in.
    if not outcome.where.keys() - {"phase_number"}:
        return []
    return [
        f"{outcome.meaning} So only some items bear on it. These figures assume that every item "
        "does; with others among them, power is lower."
    ]


def _described(parts: Variances, outcome: Outcome) -> str:
    shares = parts.with_sd(1)
    terms = {
        "rater × condition": shares.worker_condition,
        "item × condition": shares.item_condition,
    }
    if outcome.kind != "preference":
        terms = {"rater": shares.worker, "item": shares.item} | terms
    listed = ", ".join(f"{name} {share_text(share)}" for name, share in terms.items())
    return f"an SD of {parts.total**0.5:.3g}, and these shares of variance: {listed}"

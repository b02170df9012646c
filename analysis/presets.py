"""What each of the built-in tasks adds to an analysis plan."""

from typing import Any

from analysis.plan import AnalysisPlan, Outcome

CONFIDENCE = Outcome(name="conf", title="Confidence", low=1, high=5)
TIME = Outcome(name="time", title="Time", kind="seconds")
PRED = Outcome(
    name="pred",
    title="Yes rate on true topics",
    kind="rate",
    labels={0: "No", 1: "Yes"},
    unless={"foil": 1},
)
PREFERENCE = Outcome(
    name="preference", title="Preference", kind="preference", column="first_chosen"
)
ACCURACY = Outcome(name="correct", title="Accuracy", kind="rate")
OVER_RELIANCE = Outcome(
    name="over_reliance",
    title="Over-reliance",
    kind="rate",
    column="followed",
    where={"advice_right": 0},
    lower_is_better=True,
    meaning="Over-reliance is the share of wrong advice that was followed.",
)
UNDER_RELIANCE = Outcome(
    name="under_reliance",
    title="Under-reliance",
    kind="rate",
    column="followed",
    where={"advice_right": 1},
    complement=True,
    lower_is_better=True,
    meaning="Under-reliance is the share of right advice that was not followed.",
)
_OUTCOMES = {
    "verification": [PRED],
    "simulation": [ACCURACY],
    "decision": [ACCURACY, OVER_RELIANCE, UNDER_RELIANCE],
    "preference": [PREFERENCE],
}


def task_outcomes(task: str) -> list[Outcome]:
    return [*_OUTCOMES[task], CONFIDENCE, TIME]


def task_plan(task: str, **fields: Any) -> AnalysisPlan:
    """The plan of a study of any task. `fields` are the plan's own, outcomes included."""
    return AnalysisPlan(from_study=True, paper_table=task == "verification", **fields)


def is_pred(column: str) -> bool:
    """The Yes rate on true topics, however a file spells its header."""
    return column.strip().casefold().removeprefix("answer.") == PRED.name


def upgraded(stored: Any) -> Any:
    """A plan from an archive's JSON. Early ones name a task, which implied the rest."""
    if not isinstance(stored, dict) or str(stored.get("task")) not in _OUTCOMES:
        return stored
    fields = dict(stored)
    task = fields.pop("task")
    if isinstance(outcomes := fields.get("outcomes"), list):
        fields["outcomes"] = [_upgraded_outcome(each, task) for each in outcomes]
    return task_plan(task, **fields)


def _upgraded_outcome(stored: Any, task: str) -> Any:
    if not isinstance(stored, dict):
        return stored
    presets = (each.model_dump() for each in _OUTCOMES[task] if each.name == stored.get("name"))
    outcome = next(presets, {}) | stored
    if points := outcome.pop("points", None):
        outcome |= {"low": 1, "high": points}
    return outcome

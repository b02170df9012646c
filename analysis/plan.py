"""What is to be analysed, and how each outcome is read from the answers."""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, model_validator

# A browser can report any time at all, and squares of larger ones overflow.
LARGEST_VALUE = 1e100


class Outcome(BaseModel):
    """`name` is a column, or one of the outcomes that `outcome_answers` derives.

    A rating's scale, where it is known, runs from 1 to `points`.
    """

    model_config = ConfigDict(frozen=True)

    name: str
    title: str
    kind: Literal["rating", "rate", "seconds", "preference"] = "rating"
    points: int | None = None


class Plan(BaseModel):
    """`conditions` maps names to titles, in display order. The first outcome is the main one.

    `task` is "ratings" for a file from elsewhere, whose columns are the outcomes.
    """

    model_config = ConfigDict(frozen=True)

    task: Literal["verification", "simulation", "decision", "preference", "ratings"]
    conditions: dict[str, str]
    baseline: str
    outcomes: list[Outcome] = Field(min_length=1)
    raters: int = 1
    equivalence_margin: float | None = None
    all_pairs: bool = False
    simulated: bool = False

    @model_validator(mode="after")
    def _baseline_is_a_condition(self) -> Self:
        if self.baseline not in self.conditions:
            raise ValueError("the baseline must be one of the conditions")
        return self

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each comparison, as the condition and what it is compared against."""
        order = [self.baseline, *(name for name in self.conditions if name != self.baseline)]
        references = order if self.all_pairs else order[:1]
        return [(name, first) for at, first in enumerate(references) for name in order[at + 1 :]]

    @property
    def deviations(self) -> list[str]:
        """A study plans its comparisons against the baseline only."""
        unplanned = "This analysis compares all pairs; the plan compares with the baseline only."
        return [unplanned] if self.all_pairs and len(self.conditions) > 2 else []


_ACCURACY = Outcome(name="correct", title="Accuracy", kind="rate")
_OF_TASK = {
    "verification": [Outcome(name="pred", title="Yes rate on true topics", kind="rate")],
    "simulation": [_ACCURACY],
    "decision": [
        _ACCURACY,
        Outcome(name="over_reliance", title="Over-reliance", kind="rate"),
        Outcome(name="under_reliance", title="Under-reliance", kind="rate"),
    ],
    "preference": [Outcome(name="preference", title="Preference", kind="preference")],
}


def task_outcomes(task: str) -> list[Outcome]:
    return [
        *_OF_TASK[task],
        Outcome(name="conf", title="Confidence", points=5),
        Outcome(name="time", title="Time", kind="seconds"),
    ]


def is_pred(column: str) -> bool:
    """The Yes rate on true topics, however a file spells its header."""
    return column.strip().casefold().removeprefix("answer.") == "pred"


def outcome_answers(answers: pd.DataFrame, outcome: Outcome, task: str) -> pd.DataFrame:
    """The answers that bear on an outcome, with its `value`, which is NaN where it is missing."""
    column = outcome.name
    if task in ("verification", "ratings") and is_pred(column):
        answers = answers[numbers(answers, "foil") != 1]
    elif task == "decision" and column in ("over_reliance", "under_reliance"):
        advice_right = int(column == "under_reliance")
        answers = answers[numbers(answers, "advice_right") == advice_right]
        return answers.assign(value=(numbers(answers, "followed") - advice_right).abs())
    elif task == "preference" and outcome.kind == "preference":
        column = "first_chosen"
    elif task == "preference":
        # A trial shows two conditions; its rating and time go to the one that was chosen.
        first = numbers(answers, "first_chosen") == 1
        answers = answers.assign(condition=answers["condition"].where(first, answers["other"]))
    values = numbers(answers, column)
    return answers.assign(value=values.where(values > 0) if outcome.kind == "seconds" else values)


def on_model_scale(answers: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    return answers.assign(value=np.log(answers["value"])) if outcome.kind == "seconds" else answers


def numbers(answers: pd.DataFrame, column: str) -> pd.Series:
    """A column as floats; NaN where there is no usable number, or no such column."""
    found = answers[column] if column in answers else pd.Series(np.nan, index=answers.index)
    values = pd.to_numeric(found, errors="coerce").astype(float)
    return values.where(values.abs() < LARGEST_VALUE)

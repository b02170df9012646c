"""What is to be analysed, and how each outcome is read from the answers."""

from itertools import pairwise
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

# A browser can report any time at all, and squares of larger ones overflow.
LARGEST_VALUE = 1e100
TIE = 0.5
# Rows that agree in these were judged on one screen.
SCREEN = ["worker", "block", "position"]
WAVE = "wave"

# By factor and level, its conditions.
Factors = dict[str, dict[str, list[str]]]
Family = Literal["linear", "ordinal", "logistic"]
Settled = Literal["success", "futility", "end"]


class Outcome(BaseModel):
    """One thing that is measured, and how to read it from a table of answers.

    A `rating` is a point on a scale, a `number` has no scale, and a `rate` is 1 or 0. A
    `preference` is 1 where `condition` was chosen, 0 where `other` was, and 0.5 for a tie.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    title: str
    kind: Literal["rating", "number", "rate", "seconds", "preference"] = "rating"
    # The column to read, if it is not `name`.
    column: str = ""
    # The ends of the scale, where they are known, and the words for any of its points.
    low: float | None = None
    high: float | None = None
    labels: dict[float, str] = {}
    # Values that stand for no answer. An empty cell always does.
    missing: list[float] = []
    # Answers count only where these columns have these values, and never where those have those.
    where: dict[str, float] = {}
    unless: dict[str, float] = {}
    # Subtract the same rater's value for the same item, from the row where these hold instead.
    minus: dict[str, float] = {}
    # For a rate: count the zeros.
    complement: bool = False
    # Which end wins. Less time always does.
    lower_is_better: bool = False
    # In a pairwise trial: the column of the choice. The value goes to the side that was chosen.
    credited_by: str = ""
    # Whether several rows share a screen. A preference then compares every two of their values.
    together: bool = False
    # For a count of marked spans: the column that lists them.
    spans: str = ""
    # A sentence for the report, where the title does not say enough.
    meaning: str = ""

    @property
    def source(self) -> str:
        return self.column or self.name

    @property
    def is_choice(self) -> bool:
        """Whether its column holds a choice between `condition` and `other`."""
        return self.kind == "preference" and not self.together


class Interim(BaseModel):
    """A comparison with the baseline after a wave, with no allowance for stopping."""

    estimate: float
    se: float
    df: float
    z: float


class WaveDecision(BaseModel):
    """By condition, for the comparisons that earlier waves had not settled."""

    tests: dict[str, Interim] = {}
    settled: dict[str, Settled] = {}
    stops: bool


class Waves(BaseModel):
    """`fractions` are the planned shares of the answers at each wave's end."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    fractions: list[float] = Field(min_length=2, max_length=100)
    futility: bool = True
    decisions: list[WaveDecision] = []
    # The share that was counted, which matters only if the study was closed by hand.
    reached: float = Field(0, ge=0, le=1)

    @model_validator(mode="after")
    def _fractions_rise_to_one(self) -> Self:
        rises = all(before < after for before, after in pairwise([0, *self.fractions]))
        if not rises or self.fractions[-1] != 1 or len(self.decisions) > len(self.fractions):
            raise ValueError("the fractions must rise to 1, with at most one decision for each")
        return self

    def settled_in(self, condition: str) -> int | None:
        """The wave's number, from 1."""
        numbered = enumerate(self.decisions, start=1)
        return next((wave for wave, each in numbered if condition in each.settled), None)

    @property
    def last_fraction(self) -> float:
        return max([self.reached, *self.fractions[: len(self.decisions)]])


class AnalysisPlan(BaseModel):
    """`conditions` maps names to titles, in display order. The first outcome is the main one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    conditions: dict[str, str]
    baseline: str
    outcomes: list[Outcome] = Field(min_length=1)
    family: Family = "linear"
    factors: Factors = {}
    raters: int = 1
    equivalence_margin: float | None = None
    all_pairs: bool = False
    simulated: bool = False
    # Any `foil`, `correct`, `conf` and `hidden` columns mean what they do in a study's answers.
    from_study: bool = False
    # Reproduce Table 8 of the KW-ATTN paper.
    paper_table: bool = False
    # Where the study could stop early. The answers then have the column `wave`.
    waves: Waves | None = None
    # Items that are judged together, as a document's segments are, each with its group's name.
    item_groups: dict[str, str] = {}

    @field_validator("outcomes")
    @classmethod
    def _credit_the_chosen_side(cls, outcomes: list[Outcome]) -> list[Outcome]:
        """Beside a preference, every other outcome belongs to a trial of two conditions."""
        choice = next((each.source for each in outcomes if each.is_choice), "")
        return [
            each
            if each.credited_by or each.kind == "preference"
            else each.model_copy(update={"credited_by": choice})
            for each in outcomes
        ]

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

    @property
    def pairwise(self) -> bool:
        """Whether a trial shows two conditions, so that the answers have the column `other`."""
        return any(each.is_choice or each.credited_by for each in self.outcomes)

    @property
    def together(self) -> bool:
        """Whether the answers have a row for each output of a screen, and the column `place`."""
        return any(each.together for each in self.outcomes)


def outcome_answers(answers: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """The answers that bear on an outcome, with its `value`, which is NaN where it is missing."""
    if outcome.minus:
        return _differences(answers, outcome)
    for column, wanted in outcome.where.items():
        answers = answers[numbers(answers, column) == wanted]
    for column, unwanted in outcome.unless.items():
        answers = answers[numbers(answers, column) != unwanted]
    if outcome.credited_by:
        answers = answers[numbers(answers, outcome.credited_by).isin([0, 1])]
        first = numbers(answers, outcome.credited_by) == 1
        answers = answers.assign(condition=answers["condition"].where(first, answers["other"]))
    values = numbers(answers, outcome.source)
    values = values.mask(values.isin(outcome.missing))
    if outcome.kind == "preference" and outcome.together:
        answers = _every_pair(answers.assign(value=values))
        values = answers["value"]
    elif outcome.kind == "seconds":
        values = values.where(values > 0)
    elif outcome.kind == "preference":
        values = values.where(values.isin([0, TIE, 1]))
    return answers.assign(value=1 - values if outcome.complement else values)


def _every_pair(outputs: pd.DataFrame) -> pd.DataFrame:
    """A choice between every two outputs of a screen, which the higher value wins."""
    second = outputs[[*SCREEN, "place", "condition", "value"]]
    second.columns = pd.Index([*SCREEN, "other_place", "other", "other_value"])
    pairs = outputs.merge(second, on=SCREEN)
    pairs = pairs[pairs["place"] < pairs["other_place"]]
    return pairs.assign(value=(np.sign(pairs["value"] - pairs["other_value"]) + 1) / 2)


def _differences(answers: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    later, earlier = (
        outcome_answers(answers, outcome.model_copy(update={"minus": {}, "where": where}))
        for where in (outcome.where, outcome.where | outcome.minus)
    )
    keys = ["worker", "item", *["condition"] * outcome.together]
    before = later[keys].merge(earlier.drop_duplicates(keys), on=keys, how="left")["value"]
    return later.assign(value=later["value"] - before.to_numpy())


def in_groups(rows: pd.DataFrame, item_groups: dict[str, str]) -> pd.DataFrame:
    """For a test. A group's items are not independent, so the group stands in for them."""
    if not item_groups:
        return rows
    items = rows["item"].astype(str)
    return rows.assign(item=items.map(item_groups).fillna(items))


def on_model_scale(answers: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    return answers.assign(value=np.log(answers["value"])) if outcome.kind == "seconds" else answers


def numbers(answers: pd.DataFrame, column: str) -> pd.Series:
    """A column as floats; NaN where there is no usable number, or no such column."""
    found = answers[column] if column in answers else pd.Series(np.nan, index=answers.index)
    values = pd.to_numeric(found, errors="coerce").astype(float)
    return values.where(values.abs() < LARGEST_VALUE)

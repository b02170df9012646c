"""People with a model's advice, against the model alone and against people alone."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.classical import two_way_robust
from analysis.estimates import Estimate, Untestable
from analysis.plan import numbers


@dataclass
class Team:
    """Accuracies under one condition. The model's is on the very same trials."""

    together: float
    model_alone: float
    person_alone: float | None = None
    over_model: Estimate | None = None
    over_person: Estimate | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            name: value.to_json() if isinstance(value, Estimate) else value
            for name, value in vars(self).items()
        }


def team_accuracy(answers: pd.DataFrame, conditions: list[str]) -> dict[str, Team]:
    """For each condition that showed advice. `advised` is 0 on trials that did not.

    People alone are the same raters before the advice, or else those who never had any.
    """
    rows = answers[["worker", "item", "condition"]].assign(
        value=numbers(answers, "correct"),
        model=numbers(answers, "advice_right"),
        advised=numbers(answers, "advised") != 0,
    )
    rows = rows.dropna(subset=["value", "model"])
    advised, unadvised = rows[rows["advised"]], rows[~rows["advised"]]
    never_advised = unadvised[~unadvised["condition"].isin(advised["condition"])]
    teams = {}
    for name in conditions:
        if not (own := advised[advised["condition"] == name]).empty:
            before = unadvised[unadvised["condition"] == name]
            teams[name] = _team(own, never_advised if before.empty else before)
    return teams


def _team(together: pd.DataFrame, alone: pd.DataFrame) -> Team:
    team = Team(float(together["value"].mean()), float(together["model"].mean()))
    with suppress(Untestable):
        gains = together.assign(condition="gain", value=together["value"] - together["model"])
        team.over_model = two_way_robust(gains).mean("gain")
    if not alone.empty:
        team.person_alone = float(alone["value"].mean())
        both = pd.concat([together.assign(condition="team"), alone.assign(condition="alone")])
        with suppress(Untestable):
            team.over_person = two_way_robust(both.reset_index()).difference("team", "alone")
    return team

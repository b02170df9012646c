"""Each judge beside the people. A unit is an item under a condition, or under a pair of them."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from analysis._wording import listed
from analysis.estimates import Estimate, Untestable
from analysis.judges import biases
from analysis.judges.alternative import FEWEST_UNITS, AlternativeTest, alternative_test
from analysis.judges.powered import Powered, powered
from analysis.plan import TIE, AnalysisPlan

# The paper's advice for crowd workers. It gives 0.15 for skilled raters, and 0.2 for experts.
DEFAULT_EPSILON = 0.1

Kind = Literal["rating", "rate", "label", "preference"]
_KEYS = ["item", "condition", "other"]


@dataclass
class Judge:
    """`units` were answered by both the judge and people, and `judged` by the judge.

    `accuracy` is against the people's commonest answer. `agreement` and `rmse` are against one
    person at a time, as `people_agreement` and `people_rmse` are between two people.
    """

    name: str
    judged: int
    units: int
    test: AlternativeTest = field(default_factory=AlternativeTest)
    accuracy: float | None = None
    agreement: float | None = None
    people_agreement: float | None = None
    rmse: float | None = None
    people_rmse: float | None = None
    leniency: Estimate | None = None
    side_bias: Estimate | None = None
    length_bias: Estimate | None = None
    powered: list[Powered] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        plain = ("accuracy", "agreement", "people_agreement", "rmse", "people_rmse")
        return {
            **{name: getattr(self, name) for name in ("judged", "units", *plain)},
            "winning_rate": self.test.winning_rate,
            "advantage": self.test.advantage,
            "passed": self.test.passed,
            "raters_tested": self.test.raters,
            **{
                name: _json(getattr(self, name))
                for name in ("leniency", "side_bias", "length_bias")
            },
            "prediction_powered": [
                {
                    **vars(each),
                    **each.estimate.to_json(),
                    "people_alone": each.people_alone.to_json(),
                }
                for each in self.powered
            ],
            "notes": self.notes,
        }


@dataclass(frozen=True)
class Judging:
    """`judges` are in the order of their advantage, best first."""

    kind: Kind
    epsilon: float
    judges: list[Judge]

    def to_json(self) -> dict[str, Any]:
        judges = {judge.name: judge.to_json() for judge in self.judges}
        return {"judges": judges, "epsilon": self.epsilon}


def _json(estimate: Estimate | None) -> dict[str, Any] | None:
    return estimate.to_json() if estimate else None


def assess(
    people: pd.DataFrame,
    judges: pd.DataFrame,
    plan: AnalysisPlan,
    *,
    kind: Kind,
    epsilon: float = DEFAULT_EPSILON,
    lengths: pd.Series | None = None,
) -> Judging:
    """Both tables have `worker`, `item`, `condition` and `value`, and choices have `other`.

    `lengths` are the outputs', by item and condition.
    """
    people = _in_one_order(people).drop_duplicates(["worker", *_KEYS])
    found, rated = [], people.groupby(_KEYS).ngroups
    arms = set(_arms(people))
    for name, given in _in_one_order(judges).groupby("worker"):
        # A share won depends on the opponents, so the judge's must be those that people saw.
        is_known = _arms(given).isin(arms)
        shown, unknown = given[is_known], given[~is_known]
        verdicts = _verdicts(shown, kind)
        answers = people.merge(verdicts, on=_KEYS)
        answers["unit"] = answers.groupby(_KEYS).ngroup()
        judge = Judge(str(name), len(verdicts), answers["unit"].nunique())
        found.append(judge)
        if len(unknown):
            names = listed(list(_arms(unknown).unique()))
            judge.notes.append(f"People answered nothing under {names}, so that is left out.")
        if answers.empty:
            judge.notes.append("It answered nothing that people answered.")
            continue
        if judge.units < rated:
            judge.notes.append(
                f"It has no answer for {rated - judge.units:,} of the {rated:,} units that people "
                "answered, which are left out of its figures."
            )
        _add_agreement(judge, answers, numeric=kind == "rating")
        judge.test = alternative_test(answers, numeric=kind == "rating", epsilon=epsilon)
        if judge.test.winning_rate is None:
            judge.notes.append(
                f"The alternative annotator test needs raters who each answered {FEWEST_UNITS} "
                "units that the judge and someone else answered too."
            )
        if kind != "label":
            _add_biases(judge, people, shown, kind, lengths)
            _add_powered(judge, answers, verdicts, plan)
    found.sort(key=lambda judge: (-(judge.test.advantage or 0), -(judge.accuracy or 0)))
    return Judging(kind, epsilon, found)


def _arms(rows: pd.DataFrame) -> pd.Series:
    """Each row's condition, or its pair of them, in words."""
    against = (" against “" + rows["other"] + "”").where(rows["other"] != "", "")
    return "“" + rows["condition"] + "”" + against


def _in_one_order(rows: pd.DataFrame) -> pd.DataFrame:
    """So that a pair is one unit whichever side each condition was on."""
    if "other" not in rows:
        return rows[["worker", "item", "condition", "value"]].assign(other="", swapped=False)
    swapped = rows["condition"] > rows["other"]
    return rows[["worker", "item"]].assign(
        condition=rows["condition"].mask(swapped, rows["other"]),
        other=rows["other"].mask(swapped, rows["condition"]),
        value=rows["value"].mask(swapped, 1 - rows["value"]),
        swapped=swapped,
    )


def _verdicts(shown: pd.DataFrame, kind: Kind) -> pd.DataFrame:
    """One for each unit. A judge that changes its choice with the order has called a tie."""
    if kind in ("label", "rate"):
        votes = shown.groupby([*_KEYS, "value"])["value"].transform("size")
        commonest = shown.iloc[np.argsort(-votes.to_numpy(), kind="stable")]
        verdicts = commonest.groupby(_KEYS)["value"].first()
    else:
        verdicts = shown.groupby(_KEYS)["value"].mean()
    if kind == "preference":
        verdicts = TIE + TIE * (verdicts - TIE).apply(np.sign)
    return verdicts.rename("verdict").reset_index()


def _add_agreement(judge: Judge, answers: pd.DataFrame, *, numeric: bool) -> None:
    votes = answers.groupby(["unit", "value"])["value"].transform("size")
    leading = answers[votes == votes.groupby(answers["unit"]).transform("max")]
    majority = leading.drop_duplicates(["unit", "value"]).drop_duplicates("unit", keep=False)
    if len(majority):
        judge.accuracy = float((majority["value"] == majority["verdict"]).mean())

    # Where people can be compared with each other, the judge is compared on the same answers.
    units = answers.groupby("unit")["value"]
    others = units.transform("size") - 1
    if (shared := others > 0).any():
        judge.people_agreement = float(((votes - 1) / others)[shared].mean())
        if numeric:
            judge.people_rmse = float(2 * units.transform("var").mean()) ** 0.5
        answers = answers[shared]
    judge.agreement = float((answers["value"] == answers["verdict"]).mean())
    if numeric:
        judge.rmse = float(((answers["value"] - answers["verdict"]) ** 2).mean()) ** 0.5


def _add_biases(
    judge: Judge, people: pd.DataFrame, shown: pd.DataFrame, kind: Kind, lengths: pd.Series | None
) -> None:
    means = people.groupby(_KEYS)["value"].mean().rename("people").reset_index()
    units = shown.merge(means, on=_KEYS)
    excess = units["excess"] = units["value"] - units["people"]
    if kind == "preference":
        for_first = excess.mask(units["swapped"], -excess)
        judge.side_bias = biases.mean_excess(units.assign(excess=for_first))
    else:
        judge.leniency = biases.mean_excess(units)
    if lengths is not None:
        for column, side in (("length", "condition"), ("other_length", "other")):
            keys = pd.MultiIndex.from_frame(units[["item", side]])
            units[column] = lengths.reindex(keys).to_numpy(dtype=float)
        is_choice = kind == "preference"
        bias = biases.excess_for_longer_side if is_choice else biases.excess_for_each_doubling
        judge.length_bias = bias(units)


def _add_powered(
    judge: Judge, answers: pd.DataFrame, verdicts: pd.DataFrame, plan: AnalysisPlan
) -> None:
    """A condition's value in a choice is its share of the win."""
    if judge.judged == judge.units:
        return
    if plan.pairwise:
        answers, verdicts = _for_each_side(answers), _for_each_side(verdicts)
    means = [(name, None) for name in plan.conditions]
    for condition, against in [*means, *plan.pairs]:
        try:
            judge.powered.append(powered(answers, verdicts, condition, against))
        except Untestable as reason:
            note = f"Some prediction-powered intervals are missing: {reason}."
            judge.notes += [note] * (note not in judge.notes)


def _for_each_side(rows: pd.DataFrame) -> pd.DataFrame:
    mirrored = rows.assign(condition=rows["other"], **(1 - rows.filter(["value", "verdict"])))
    return pd.concat([rows, mirrored], ignore_index=True)

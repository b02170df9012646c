"""The alternative annotator test (Calderon, Reichart and Dror 2025).

Each person is left out in turn. On each of their units, the judge and that person are scored by
how well they match the other people. The judge wins against the person if it is the closer one
about as often, give or take `epsilon`, which allows for a judge being cheaper.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

from analysis.estimates import ALPHA

FEWEST_UNITS = 30
_EQUAL = 1e-9


@dataclass(frozen=True)
class AlternativeTest:
    """`advantage` is the chance that the judge matches the others at least as well as a person.

    `winning_rate` is the share of the `raters` with enough units that the judge wins against.
    """

    advantage: float | None = None
    winning_rate: float | None = None
    raters: int = 0

    @property
    def passed(self) -> bool | None:
        return None if self.winning_rate is None else self.winning_rate >= 0.5


def alternative_test(answers: pd.DataFrame, *, numeric: bool, epsilon: float) -> AlternativeTest:
    """`answers` has `worker`, `unit`, the person's `value` and the judge's `verdict`."""
    answers = answers[answers.duplicated("unit", keep=False)]
    if answers.empty:
        return AlternativeTest()
    lead = _lead_by_distance(answers) if numeric else _lead_by_matches(answers)
    judge_closer, person_closer = lead > -_EQUAL, lead < _EQUAL
    advantages = judge_closer.groupby(answers["worker"]).mean()
    gaps = (person_closer.astype(int) - judge_closer.astype(int)).groupby(answers["worker"])
    tested = gaps.agg(["mean", "sem", "size"]).query(f"size >= {FEWEST_UNITS}")
    if tested.empty:
        return AlternativeTest(float(advantages.mean()))
    t = (tested["mean"] - epsilon) / tested["sem"]
    p = np.nan_to_num(special.stdtr(tested["size"] - 1, t), nan=1.0)
    won = stats.false_discovery_control(p, method="by") <= ALPHA
    return AlternativeTest(float(advantages[tested.index].mean()), float(won.mean()), len(tested))


def _lead_by_distance(answers: pd.DataFrame) -> pd.Series:
    """Whoever is nearer to the other people's mean has the lower RMSE against them."""
    units = answers.groupby("unit")["value"]
    others = (units.transform("sum") - answers["value"]) / (units.transform("size") - 1)
    return (answers["value"] - others).abs() - (answers["verdict"] - others).abs()


def _lead_by_matches(answers: pd.DataFrame) -> pd.Series:
    same = answers["value"] == answers["verdict"]
    with_judge = same.groupby(answers["unit"]).transform("sum") - same
    return with_judge - (answers.groupby(["unit", "value"])["value"].transform("size") - 1)

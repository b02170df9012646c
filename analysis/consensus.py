"""Raters whose answers have nothing to do with the other raters' answers to the same things."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.plan import SCREEN, Outcome, outcome_answers

FEWEST_TRIALS, FEWEST_RATERS = 10, 5
UNRELATED_BELOW = 0.3
# One-sided, so that about 1 in 100 raters who are like the rest falls this far below them.
STANDARD_ERRORS = 2.33
# Fisher's z of perfect agreement is infinite.
_HIGHEST = 0.95


@dataclass(frozen=True)
class Unrelated:
    correlation: float
    # The median rater's.
    usual: float
    trials: int


def unrelated_raters(answers: pd.DataFrame, outcomes: Sequence[Outcome]) -> dict[str, Unrelated]:
    """By worker, those whose correlation with the rest is low, and clearly below the usual one.

    Outcomes are averaged as Fisher's z, each weighted by the median rater's. So where people
    seldom agree, as on a matter of taste, disagreeing with them is no sign of anything.
    """
    found = [
        _with_the_rest(answers, outcome)
        for outcome in outcomes
        if outcome.kind != "seconds" and not outcome.minus
    ]
    if not (found := [each for each in found if len(each) >= FEWEST_RATERS]):
        return {}
    scores = pd.concat([each.assign(usual=each["z"].median()) for each in found])
    scores = scores[scores["usual"] > 0]
    by_worker = scores.groupby("worker")
    weight = scores["usual"] / by_worker["usual"].transform("sum")
    raters = scores[["z", "usual"]].mul(weight, axis=0).groupby("worker").sum()
    # The outcomes of one trial are not independent, so each trial counts once.
    raters["trials"] = by_worker["trials"].max()
    is_below = raters["usual"] - raters["z"] > STANDARD_ERRORS / np.sqrt(raters["trials"] - 3)
    unrelated = raters[is_below & (np.tanh(raters["z"]) < UNRELATED_BELOW)]
    return {
        str(worker): Unrelated(float(np.tanh(z)), float(np.tanh(usual)), int(trials))
        for worker, z, usual, trials in unrelated.itertuples()
    }


def _with_the_rest(answers: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """By worker: the `z` of their values with the others' means, and on how many `trials`."""
    rows = outcome_answers(answers, outcome).dropna(subset="value").reset_index(drop=True)
    if "other" in rows:
        # The same pair may have been shown in either order.
        swapped = rows["condition"] > rows["other"]
        rows = rows.assign(
            condition=rows["condition"].mask(swapped, rows["other"]),
            other=rows["other"].mask(swapped, rows["condition"]),
            value=rows["value"].mask(swapped & (outcome.kind == "preference"), 1 - rows["value"]),
        )
    cell = [name for name in ("item", "condition", "other", "topic") if name in rows]
    everyone, own = (
        rows.groupby(keys, dropna=False)["value"] for keys in (cell, [*cell, "worker"])
    )
    others = everyone.transform("count") - own.transform("count")
    rest = (everyone.transform("sum") - own.transform("sum")) / others
    rows = rows.assign(rest=rest)[others > 0]

    pairs, workers = rows[["value", "rest"]], rows["worker"]
    centred = pairs - pairs.groupby(workers).transform("mean")
    spread = np.sqrt((centred**2).groupby(workers).sum())
    correlation = centred.prod(axis=1).groupby(workers).sum() / spread.prod(axis=1)
    trials = (rows.drop_duplicates(SCREEN) if outcome.together else rows).groupby("worker").size()
    scores = pd.DataFrame(
        {"z": np.arctanh(correlation.clip(-_HIGHEST, _HIGHEST)), "trials": trials}
    )
    varies = pd.DataFrame(spread > 1e-9).all(axis=1)
    return scores[(trials >= FEWEST_TRIALS) & varies]

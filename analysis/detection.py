"""Telling true topics from foils, and confidence when right and when wrong.

Intervals resample raters and items independently (Owen's pigeonhole bootstrap), which errs wide.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

RESAMPLES = 2000


@dataclass(frozen=True)
class Range:
    """A figure and its 95% interval, which is None where resampling cannot give one."""

    value: float
    low: float | None
    high: float | None


# For each condition, the figures that its answers can give.
Figures = dict[str, dict[str, Range]]


class _Resamples:
    def __init__(self, answers: pd.DataFrame) -> None:
        chance = np.random.default_rng(0)
        self.codes = [pd.factorize(answers[name], sort=True)[0] for name in ("worker", "item")]
        self.weights = []
        for codes in self.codes:
            size = codes.max() + 1
            drawn = chance.multinomial(size, np.full(size, 1 / size), RESAMPLES)
            self.weights.append(np.vstack([np.ones(size), drawn]))

    def totals(self, values: pd.Series) -> np.ndarray:
        """The sum of `values`: first as observed, then in each resample."""
        grid = sparse.csr_array((values.to_numpy(dtype=float), tuple(self.codes)))
        grid.eliminate_zeros()
        return ((self.weights[0] @ grid) * self.weights[1]).sum(axis=1)


@np.errstate(divide="ignore", invalid="ignore")
def signal_detection(answers: pd.DataFrame, conditions: Sequence[str], baseline: str) -> Figures:
    """From `pred` (1 Yes) and `foil` (1 where the topic shown was false)."""
    resamples = _Resamples(answers)
    yes, foil = answers["pred"] == 1, answers["foil"] == 1
    draws = {}
    for condition in conditions:
        own = answers["condition"] == condition
        trials = np.array([resamples.totals(own & kind) for kind in (~foil, foil)])
        yeses = np.array([resamples.totals(own & kind & yes) for kind in (~foil, foil)])
        # Proportional to the trial counts, so that always saying Yes gives a d′ of exactly 0.
        share = trials / trials.sum(axis=0)
        hit, false_alarm = ndtri((yeses + share) / (trials + 2 * share))
        draws[condition] = {
            "hit_rate": yeses[0] / trials[0],
            "false_alarm_rate": yeses[1] / trials[1],
            "d_prime": hit - false_alarm,
            "criterion": -(hit + false_alarm) / 2,
        }
    for condition in draws.keys() - {baseline}:
        gain = draws[condition]["d_prime"] - draws[baseline]["d_prime"]
        draws[condition]["d_prime_difference"] = gain
    return _ranges(draws)


@np.errstate(divide="ignore", invalid="ignore")
def confidence_by_correctness(answers: pd.DataFrame, conditions: Sequence[str]) -> Figures:
    """From `conf` and `correct`."""
    resamples = _Resamples(answers)
    draws: dict[str, dict[str, np.ndarray]] = {condition: {} for condition in conditions}
    for condition, figures in draws.items():
        for name, correct in (("right", 1), ("wrong", 0)):
            chosen = (answers["condition"] == condition) & (answers["correct"] == correct)
            figures[name] = resamples.totals(chosen * answers["conf"]) / resamples.totals(chosen)
    return _ranges(draws)


def _ranges(draws: dict[str, dict[str, np.ndarray]]) -> Figures:
    return {
        condition: {name: _range(each) for name, each in figures.items() if np.isfinite(each[0])}
        for condition, figures in draws.items()
    }


def _range(draws: np.ndarray) -> Range:
    usable = draws[1:][np.isfinite(draws[1:])]
    if len(usable) < 0.95 * RESAMPLES or np.ptp(usable) < 1e-9:
        return Range(float(draws[0]), None, None)
    low, high = np.quantile(usable, [0.025, 0.975])
    return Range(float(draws[0]), float(low), float(high))

"""Simulated answers with known variances, for power and for checking the tests' error rates."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Variances:
    """The five terms of the full mixed model."""

    worker: float
    item: float
    worker_condition: float
    item_condition: float
    residual: float

    @property
    def total(self) -> float:
        return float(sum(astuple(self)))

    def with_sd(self, sd: float) -> "Variances":
        return Variances(*(part * sd**2 / self.total for part in astuple(self)))


# Typical of public sets of crowd ratings.
TYPICAL_SHARES = Variances(0.20, 0.10, 0.02, 0.07, 0.61)
# Of choices between two, where a rater's or an item's general level cancels.
TYPICAL_CHOICE_SHARES = Variances(0, 0, 0.08, 0.40, 0.52)


def layout_of(blocks: Iterable[Iterable[tuple[int, int]]]) -> pd.DataFrame:
    """One row a trial, from each rater's block of (item, condition) numbers."""
    rows = [(worker, *trial) for worker, block in enumerate(blocks) for trial in block]
    return pd.DataFrame(rows, columns=["worker", "item", "condition"])


def draw_scores(
    layout: pd.DataFrame, variances: Variances, chance: np.random.Generator
) -> np.ndarray:
    """A normal score for each trial, with a mean of zero in every condition."""
    worker, item, condition = (layout[name].to_numpy() for name in ("worker", "item", "condition"))
    width = condition.max() + 1
    groups = (worker, item, worker * width + condition, item * width + condition)
    return sum(
        (
            chance.normal(0, np.sqrt(variance), codes.max() + 1)[codes]
            for variance, codes in zip(astuple(variances)[:4], groups, strict=True)
        ),
        start=chance.normal(0, np.sqrt(variances.residual), len(layout)),
    )

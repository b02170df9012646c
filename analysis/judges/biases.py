"""What a judge favours more than people do, on the same units.

`units` has a row for each unit that both answered: its `item`, and the judge's `excess` over the
people's mean. Errors are clustered by item.
"""

import numpy as np
import pandas as pd

from analysis.classical import clustered_covariances
from analysis.estimates import Estimate

_FEWEST_ITEMS = 5
_LEAST_ERROR = 1e-9


def mean_excess(units: pd.DataFrame) -> Estimate | None:
    return _last_coefficient(units, np.ones((len(units), 1)))


def excess_for_longer_side(units: pd.DataFrame) -> Estimate | None:
    """In the share of choices. `length` and `other_length` are those of the two sides."""
    longer = np.sign(units["length"] - units["other_length"])
    return mean_excess(units.assign(excess=units["excess"] * longer)[longer.abs() == 1])


def excess_for_each_doubling(units: pd.DataFrame) -> Estimate | None:
    """In points, for an output that is twice as long."""
    units = units[units["length"] > 0]
    doublings = np.log2(units["length"].to_numpy(dtype=float))
    if len(set(doublings)) < 2:
        return None
    return _last_coefficient(units, np.column_stack([np.ones(len(units)), doublings]))


def _last_coefficient(units: pd.DataFrame, design: np.ndarray) -> Estimate | None:
    if units["item"].nunique() < _FEWEST_ITEMS:
        return None
    excess, solver = units["excess"].to_numpy(), np.linalg.pinv(design)
    coefficients = solver @ excess
    influence = (solver[-1] * (excess - design @ coefficients))[:, None]
    (by_item, *_), df = clustered_covariances(influence, units.assign(worker=units["item"]))
    # A judge that always takes the first side leaves no residual, yet one item could have differed.
    value = float(coefficients[-1])
    se = max(float(np.sqrt(by_item[0, 0])), abs(value) / (df + 1), _LEAST_ERROR)
    return Estimate(value, se, df)

"""Which pairs of conditions to compare next, so that the fewest end up in the wrong order.

`choices` is as in `analysis.preference`. The scores here only steer the spending. Reports fit their
own, with errors clustered by rater and by item.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import expit

# Of each wave. It lets a pair that looked settled by chance be corrected.
EVEN_SHARE = 0.1
# Of a score before any answer. It keeps a condition that has always won at a finite distance.
_PRIOR_SD = 2
_NEWTON_STEPS = 50
_REWEIGHTINGS = 40


def answers_for_pairs(
    conditions: Sequence[str], choices: pd.DataFrame | None, *, answers: int
) -> dict[tuple[str, str], int]:
    """Shares `answers` out among all pairs; evenly, where there are no choices yet."""
    pairs = list(combinations(conditions, 2))
    shares = np.full(len(pairs), 1 / len(pairs))
    if choices is not None and len(choices):
        shares = EVEN_SHARE * shares + (1 - EVEN_SHARE) * _best_shares(
            _wins(conditions, choices), answers
        )
    # Rounding the running total spreads the remainders over all conditions.
    counts = np.diff(np.floor(answers * np.cumsum(shares) + 0.5), prepend=0)
    return dict(zip(pairs, map(int, counts), strict=True))


def _wins(conditions: Sequence[str], choices: pd.DataFrame) -> np.ndarray:
    """How often the row's condition beat the column's. A tie is half a win for each."""
    names, won = pd.Index(conditions), choices["value"].to_numpy(dtype=float)
    first, second = (names.get_indexer(pd.Index(choices[side])) for side in ("condition", "other"))
    wins = np.zeros((len(names), len(names)))
    np.add.at(wins, (first, second), won)
    np.add.at(wins, (second, first), 1 - won)
    return wins


def _best_shares(wins: np.ndarray, answers: int) -> np.ndarray:
    """Minimises the expected number of pairs that are out of order after `answers` more.

    A pair adds to that number in proportion to its lead's standard error then, times the density
    now of a lead of zero. The answers may go to other pairs, since two conditions are also
    compared through each third one.
    """
    leads, precision = _posterior(wins)
    pairs = np.triu_indices(len(wins), 1)
    variances = _of_differences(np.linalg.inv(precision))
    log_doubt = -(leads[pairs] ** 2) / variances[pairs] / 2 - np.log(variances[pairs]) / 2
    doubt = np.exp(log_doubt - log_doubt.max())
    information = expit(leads[pairs]) * expit(-leads[pairs])

    def laplacian(of_pairs: np.ndarray) -> np.ndarray:
        weights = np.zeros_like(wins)
        weights[pairs] = of_pairs
        return _laplacian(weights + weights.T)

    shares = np.full(len(doubt), 1 / len(doubt))
    # The multiplicative algorithm of optimal design: a share grows with what an answer there gains.
    for _ in range(_REWEIGHTINGS):
        covariance = np.linalg.inv(precision + laplacian(answers * shares * information))
        stakes = laplacian(doubt / np.sqrt(_of_differences(covariance)[pairs]))
        gains = information * _of_differences(covariance @ stakes @ covariance)[pairs]
        shares *= np.sqrt(np.maximum(gains / gains.max(), 1e-12))
        shares /= shares.sum()
    return shares


def _posterior(wins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each condition's most likely lead over each other in log odds, and the scores' precision."""
    scores, met = np.zeros(len(wins)), wins + wins.T
    for _ in range(_NEWTON_STEPS):
        leads = scores[:, None] - scores
        chances = expit(leads)
        precision = _laplacian(met * chances * chances.T) + np.eye(len(wins)) / _PRIOR_SD**2
        slope = (wins - met * chances).sum(axis=1) - scores / _PRIOR_SD**2
        step = np.linalg.solve(precision, slope)
        if (longest := np.abs(step).max()) < 1e-9:
            break
        scores += step / max(1, longest)
    return leads, precision


def _laplacian(weights: np.ndarray) -> np.ndarray:
    return np.diag(weights.sum(axis=1)) - weights


def _of_differences(covariance: np.ndarray) -> np.ndarray:
    own = np.diag(covariance)
    return own[:, None] + own - 2 * covariance

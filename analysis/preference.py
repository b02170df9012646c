"""Bradley-Terry scores from pairwise choices, with errors clustered by rater and by item."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from analysis.classical import ClusteredFit, clustered_covariance
from analysis.estimates import Untestable

_NEWTON_STEPS = 100


def bradley_terry(choices: pd.DataFrame) -> ClusteredFit:
    """Scores that sum to zero; a difference is the log odds that one is preferred to the other.

    `choices` has `worker`, `item`, `condition`, `other`, and `value`: 1 where `condition` won.
    """
    sides, names = pd.factorize(pd.concat([choices["condition"], choices["other"]]))
    first, second = sides.reshape(2, -1)
    won = choices["value"].to_numpy(dtype=float)
    beats = np.zeros((len(names), len(names)))
    np.add.at(beats, (first, second), won)
    np.add.at(beats, (second, first), 1 - won)
    if connected_components(beats, connection="weak")[0] > 1:
        raise Untestable("some conditions were never compared with the others, even indirectly")
    if connected_components(beats, connection="strong")[0] > 1:
        raise Untestable("some conditions always won or always lost, so no score is finite")

    design = np.eye(len(names))[first] - np.eye(len(names))[second]
    scores = np.zeros(len(names))
    for _ in range(_NEWTON_STEPS):
        chance = expit(design @ scores)
        # The pseudo-inverse keeps the scores' sum at zero.
        bread = np.linalg.pinv((design.T * chance * (1 - chance)) @ design, 1e-10, hermitian=True)
        step = bread @ design.T @ (won - chance)
        scores += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break
    else:
        raise Untestable("the Bradley-Terry model did not converge on these choices")
    covariance, df = clustered_covariance((design * (won - chance)[:, None]) @ bread, choices)
    return ClusteredFit(dict(zip(names, scores, strict=True)), covariance, df)

"""Bradley-Terry scores from pairwise choices, with errors clustered by rater and by item."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from analysis.classical import ClusteredFit, clustered_covariance, single_clusters
from analysis.estimates import Untestable

_NEWTON_STEPS = 100
_ONE_SIDED = (
    "Some conditions always won or always lost, which makes their scores infinite. So each side "
    "of each pair is given half a win, and the errors are widened. The direction is clear, but "
    "the size and p are rough."
)


def bradley_terry(choices: pd.DataFrame) -> tuple[ClusteredFit, list[str]]:
    """Scores that sum to zero, and notes. A difference is the log odds of being preferred.

    `choices` has `worker`, `item`, `condition`, `other`, and `value`: 1 where `condition` won.
    """
    sides, names = pd.factorize(pd.concat([choices["condition"], choices["other"]]))
    first, second = sides.reshape(2, -1)
    won = choices["value"].to_numpy(dtype=float)
    wins = np.zeros((len(names), len(names)))
    np.add.at(wins, (first, second), won)
    np.add.at(wins, (second, first), 1 - won)
    if connected_components(wins, connection="weak")[0] > 1:
        raise Untestable("some conditions were never compared with the others, even indirectly")
    one_sided = connected_components(wins, connection="strong")[0] > 1
    scores, bread = _scores(wins + 0.5 * (wins + wins.T > 0) if one_sided else wins)

    design = np.eye(len(names))[first] - np.eye(len(names))[second]
    influence = (design * (won - expit(design @ scores))[:, None]) @ bread
    covariance, df = clustered_covariance(influence, choices)
    if one_sided:
        # Unanimous choices leave no residuals, so the sandwich alone would claim certainty.
        covariance += bread
    shown = pd.concat([choices, choices.assign(condition=choices["other"])], ignore_index=True)
    fit = ClusteredFit(
        dict(zip(names, scores, strict=True)), covariance, df, single_clusters(shown)
    )
    return fit, [_ONE_SIDED] if one_sided else []


def _scores(wins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The maximum of the likelihood, and the inverse of its information there."""
    games, scores = wins + wins.T, np.zeros(len(wins))
    for _ in range(_NEWTON_STEPS):
        chance = expit(scores[:, None] - scores)
        weights = games * chance * (1 - chance)
        # The pseudo-inverse keeps the scores' sum at zero.
        inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, 1e-10, hermitian=True)
        step = inverse @ (wins - games * chance).sum(axis=1)
        scores += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            return scores, inverse
    raise Untestable("the Bradley-Terry model did not converge on these choices")

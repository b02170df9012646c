"""Bradley-Terry scores from pairwise choices, with errors clustered by rater and by item.

`choices` has `worker`, `item`, `condition`, `other`, and `value`: 1 where `condition` won, 0 where
it lost, and 0.5 for a tie, which is half a win for each side.
"""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from analysis.classical import ClusteredFit, clustered_covariances, single_clusters
from analysis.estimates import Caution, Estimate, Untestable

_ONE_SIDED = Caution(
    "Some conditions always won or always lost, which makes their scores infinite. So each side "
    "of each pair is given half a win, and the errors are widened. The direction is clear, but "
    "the size and p are rough."
)
# Fitted log odds beyond this are on their way to infinity.
_SEPARATED = 15


def both_sides(choices: pd.DataFrame) -> pd.DataFrame:
    """Each choice twice: a win for one condition, and a loss for the other."""
    mirrored = choices.assign(
        condition=choices["other"], other=choices["condition"], value=1 - choices["value"]
    )
    return pd.concat([choices, mirrored], ignore_index=True)


def bradley_terry(choices: pd.DataFrame) -> tuple[ClusteredFit, list[str]]:
    """Scores that sum to zero, and notes. A difference is the log odds of being preferred."""
    choices, notes = _clusters(choices)
    names, design = _design(choices)
    won = choices["value"].to_numpy(dtype=float)
    wins = (design.T > 0) * won @ (design < 0) + (design.T < 0) * (1 - won) @ (design > 0)
    if connected_components(wins, connection="weak")[0] > 1:
        raise Untestable("some conditions were never compared with the others, even indirectly")
    one_sided = connected_components(wins, connection="strong")[0] > 1
    leads, one_way, df = _logistic(design[:, 1:], choices, smoothed=one_sided)
    centring = (np.eye(len(names)) - 1 / len(names))[:, 1:]
    fit = ClusteredFit(
        dict(zip(names, centring @ leads, strict=True)),
        centring @ one_way @ centring.T,
        df,
        single_clusters(both_sides(choices)),
    )
    return fit, notes + [_ONE_SIDED] * one_sided


def side_bias(choices: pd.DataFrame) -> Estimate:
    """The log odds of choosing the first side, between two conditions of equal strength."""
    choices, _ = _clusters(choices)
    design = np.column_stack([np.ones(len(choices)), _design(choices)[1][:, 1:]])
    if np.linalg.matrix_rank(design.T @ design) < design.shape[1]:
        raise Untestable("the sides cannot be told from the conditions that were shown on them")
    found, one_way, df = _logistic(design, choices, smoothed=False)
    if np.abs(design @ found).max() > _SEPARATED:
        found, one_way, df = _logistic(design, choices, smoothed=True)
    return ClusteredFit({"side": found[0]}, one_way[:, :1, :1], df, {}).mean("side")


def _clusters(choices: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """With one rater, errors are clustered by item alone, and with one item, by rater."""
    for factor, noun, other in (("worker", "rater", "item"), ("item", "item", "worker")):
        if choices[factor].nunique() == 1 < choices[other].nunique():
            note = Caution(f"There is one {noun}, so the results describe that {noun} alone.")
            return choices.assign(**{factor: choices[other]}), [note]
    return choices, []


def _design(choices: pd.DataFrame) -> tuple[pd.Index, np.ndarray]:
    """A column for each condition: 1 where it was shown first, and −1 where second."""
    sides, names = pd.factorize(pd.concat([choices["condition"], choices["other"]]))
    if len(names) < 2:
        raise Untestable("no choice is between two different conditions")
    first, second = np.eye(len(names))[sides.reshape(2, -1)]
    return pd.Index(names), first - second


def _logistic(
    design: np.ndarray, choices: pd.DataFrame, *, smoothed: bool
) -> tuple[np.ndarray, np.ndarray, int]:
    """Coefficients, their clustered covariances and the degrees of freedom.

    `smoothed` adds half a win for each side of each pair, which keeps the coefficients finite.
    """
    # Imported here, because it is slow to load and most commands fit no choices.
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    won = choices["value"].to_numpy(dtype=float)
    screen = choices.groupby(["condition", "other"]).ngroup().to_numpy()
    rows = design[np.unique(screen, return_index=True)[1]]
    # A pair that was shown in both orders shares its half win between them.
    orders = np.unique(np.abs(rows), axis=0, return_inverse=True)[1].ravel()
    extra = 0.5 * smoothed / np.bincount(orders)[orders]
    counts = np.r_[np.bincount(screen, won) + extra, np.bincount(screen, 1 - won) + extra]
    outcome = np.repeat([1.0, 0.0], len(rows))
    model = GLM(outcome, np.vstack([rows, rows]), Binomial(), var_weights=counts)
    found = model.fit(tol=1e-12).params
    bread = np.linalg.pinv(-model.hessian(found, scale=1, observed=False), hermitian=True)
    influence = (design * (won - expit(design @ found))[:, None]) @ bread
    one_way, df = clustered_covariances(influence, choices)
    # Unanimous choices leave no residuals, so the sandwich alone would claim certainty.
    return found, one_way + bread * smoothed, df

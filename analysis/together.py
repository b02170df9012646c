"""Answers about several outputs on one screen, which are not independent of each other.

There is a row for each output. Those of one screen agree in SCREEN, and `place` is their order.
"""

import numpy as np
import pandas as pd

from analysis.classical import ClusteredFit, clustered_covariances, single_clusters
from analysis.estimates import Untestable
from analysis.plan import SCREEN


def within_screens(answers: pd.DataFrame) -> tuple[ClusteredFit, list[str]]:
    """Least squares with an intercept for each screen, and errors clustered by rater and item.

    Each coefficient is a condition's mean on the average screen. Where every screen shows every
    condition, that is its plain mean.
    """
    condition, names = pd.factorize(answers["condition"])
    screen = answers.groupby(SCREEN).ngroup().to_numpy()
    shown, values = np.eye(len(names))[condition], answers["value"].to_numpy(dtype=float)
    both = pd.DataFrame(np.column_stack([shown, values]))
    centred = (both - both.groupby(screen).transform("mean")).to_numpy()
    design, response = centred[:, 1:-1], centred[:, -1]
    if len(names) < 2 or np.linalg.matrix_rank(design.T @ design) < len(names) - 1:
        raise Untestable("some conditions never shared a screen with the others, even indirectly")
    weights = design @ np.linalg.inv(design.T @ design)
    leads = response @ weights
    on_leads = weights * (response - design @ leads)[:, None]
    # The first condition's mean, and how far each answer moves it.
    rest = values - shown[:, 1:] @ leads
    on_first = (rest - rest.mean()) / len(rest) - on_leads @ shown[:, 1:].mean(axis=0)
    influence = np.column_stack([on_first, on_first[:, None] + on_leads])
    means = dict(zip(names, rest.mean() + np.r_[0, leads], strict=True))
    one_way, df = clustered_covariances(influence, answers)
    return ClusteredFit(means, one_way, df, single_clusters(answers)), []

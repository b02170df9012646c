"""The random effects given the answers: the linear algebra that every family shares.

With weights W and the effects' covariance G, the effects have the covariance
Σ = (G⁻¹ + Z'WZ)⁻¹, and the answers have H = W⁻¹ + ZGZ'.
"""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np

from analysis.mixed._design import Design
from analysis.mixed._exact import ExactEffects, Layout
from analysis.mixed._sampled import SampledEffects

# Cells of the dense factor. The exact method's time grows with their cube, and past the first of
# these sizes the sampled method is quicker.
QUICK_CELLS, MOST_EXACT_CELLS = 500, 1500


class Effects(Protocol):
    # log |I + GZ'WZ|, or NaN where it is not worked out.
    log_det: float

    def predict(self, columns: np.ndarray) -> np.ndarray:
        """ZΣZ'x, for each column x with a row for each answer."""

    def traces(self) -> np.ndarray:
        """The slope of `log_det` in each of the four variances."""

    def answer_variances(self) -> np.ndarray:
        """The diagonal of ZΣZ'."""


def effects_of(design: Design, *, exact: bool) -> Callable[[np.ndarray, np.ndarray], Effects]:
    """A function of the four variances and the answers' weights."""
    return partial(ExactEffects, Layout(design)) if exact else partial(SampledEffects, design)

"""The REML criterion of the linear model, with its gradient and average information.

The answers' covariance is σ²H, and the parameters are the four variances over σ².
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError

from analysis.mixed._design import Design
from analysis.mixed._effects import effects_of
from analysis.mixed._search import Point


@dataclass(frozen=True)
class RemlPoint(Point):
    residual: float
    means: np.ndarray
    covariance: np.ndarray
    covariance_slopes: np.ndarray  # (ratios, conditions, conditions)


class Reml:
    # At this ratio, the residual variance has vanished.
    ceiling = 1e5
    plain_steps = 40

    def __init__(self, design: Design, values: np.ndarray, *, exact: bool) -> None:
        self.design, self.effects = design, effects_of(design, exact=exact)
        self.data = np.column_stack([np.eye(len(design.conditions))[design.condition], values])
        self.freedom = len(values) - len(design.conditions)

    def at(self, parameters: np.ndarray) -> RemlPoint:
        effects = self.effects(parameters, np.ones(len(self.data)))
        solved = self.data - effects.predict(self.data)
        weights = solved[:, :-1]  # H⁻¹X
        products = self.data.T @ solved
        unscaled = np.linalg.inv(products[:-1, :-1])
        means = unscaled @ products[:-1, -1]
        projected = solved[:, -1] - weights @ means  # Py
        squares = self.data[:, -1] @ projected
        if not squares > 0:
            raise LinAlgError("no residual variance")
        residual = squares / self.freedom

        working = self.design.shared_sums(projected)
        explained = working.T @ projected
        overlap = weights.T @ working
        information = working.T @ (working - effects.predict(working))
        information -= overlap.T @ unscaled @ overlap + np.outer(explained, explained) / squares
        spreads = np.array([(summed := sums @ weights).T @ summed for sums in self.design.sums])
        traces = effects.traces() - np.einsum("ab,kab->k", unscaled, spreads)
        return RemlPoint(
            parameters=parameters,
            criterion=float(
                effects.log_det
                - np.linalg.slogdet(unscaled)[1]
                + self.freedom * (1 + np.log(2 * np.pi * residual))
            ),
            gradient=traces - explained / residual,
            information=information / residual,
            residual=float(residual),
            means=means,
            covariance=residual * unscaled,
            covariance_slopes=residual
            * (unscaled @ spreads @ unscaled - np.multiply.outer(explained / squares, unscaled)),
        )

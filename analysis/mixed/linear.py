"""The linear mixed model: REML estimates with Satterthwaite's degrees of freedom."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import LinAlgError

from analysis.estimates import Estimate, Untestable
from analysis.mixed import _effects, _search
from analysis.mixed._design import Design
from analysis.mixed._reml import Reml, RemlPoint


@dataclass(frozen=True, eq=False)
class MixedFit:
    """`variances` has the terms that the design can separate; `notes` explains the others."""

    conditions: list[str]
    variances: dict[str, float]
    reml_criterion: float
    notes: list[str]
    _point: RemlPoint
    _scale: float
    _centre: float
    _free: np.ndarray
    _ratio_covariance: np.ndarray
    _freedom: int

    @property
    def singular(self) -> bool:
        return 0 in self.variances.values()

    def mean(self, condition: str) -> Estimate:
        return self._contrast(self._unit(condition), self._centre)

    def difference(self, condition: str, against: str) -> Estimate:
        return self._contrast(self._unit(condition) - self._unit(against), 0)

    def _unit(self, condition: str) -> np.ndarray:
        return np.eye(len(self.conditions))[self.conditions.index(condition)]

    def _contrast(self, weights: np.ndarray, offset: float) -> Estimate:
        variance = weights @ self._point.covariance @ weights
        slopes = weights @ self._point.covariance_slopes[self._free] @ weights / variance
        log_variance_spread = 2 / self._freedom + slopes @ self._ratio_covariance @ slopes
        return Estimate(
            estimate=float(offset + self._scale * weights @ self._point.means),
            se=float(self._scale * np.sqrt(variance)),
            df=max(1.0, float(2 / log_variance_spread)),
        )


def fit_mixed(answers: pd.DataFrame, *, interactions: bool = True, rough: bool = False) -> MixedFit:
    """Fit answers with the columns `worker`, `item`, `condition` and `value`, none missing.

    `rough` fits as very large data always is: it stops within a twentieth of a standard
    error of the best variances, and takes the degrees of freedom from the average information.
    Raises Untestable, with the reason, where the answers cannot support the model.
    """
    design = Design(answers, interactions=interactions)
    values = answers["value"].to_numpy(dtype=float)
    centre, scale = float(values.mean()), float(values.std())
    values = (values - centre) / scale
    rough = rough or design.dense_cells > _effects.MOST_EXACT_CELLS
    reml = Reml(design, values, exact=not rough or design.dense_cells <= _effects.QUICK_CELLS)
    start = _search.moment_ratios(design, values)
    try:
        point = _search.best_point(reml, start, design.active, 0.005 if rough else 1e-10)
        ratios = point.parameters
        if ratios.max() > reml.ceiling / 2:
            raise Untestable("raters and items explain the answers exactly, which leaves no error")
        free = ratios > _search.SINGULAR
        information = (
            point.information[np.ix_(free, free)]
            if rough
            else _search.observed_information(reml, point, free, 1e-6 * (ratios + 0.05))
        )
    except LinAlgError:
        raise Untestable("the mixed model did not converge on these answers") from None

    residual = point.residual * scale**2
    return MixedFit(
        conditions=design.conditions,
        variances={**design.named(np.where(free, ratios * residual, 0)), "residual": residual},
        reml_criterion=point.criterion + 2 * reml.freedom * float(np.log(scale)),
        notes=design.notes,
        _point=point,
        _scale=scale,
        _centre=centre,
        _free=free,
        _ratio_covariance=2 * _search.inverse_where_curved(information),
        _freedom=reml.freedom,
    )

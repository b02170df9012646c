"""The ordinal mixed model, as R's clmm fits it. With two points it is glmer's logistic one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import LinAlgError
from scipy.special import expit, logit, roots_hermitenorm

from analysis._wording import quoted
from analysis.estimates import Estimate, Untestable
from analysis.mixed import _effects, _search
from analysis.mixed._design import Design
from analysis.mixed._laplace import Laplace, LaplacePoint
from analysis.mixed._search import TERMS

MOST_POINTS = 21
_LOGISTIC_VARIANCE = np.pi**2 / 3
_NODES, _NODE_WEIGHTS = roots_hermitenorm(120)


@dataclass(frozen=True, eq=False)
class OrdinalFit:
    """`difference` and `variances` are on the logit scale, where the residual's is π²/3.

    `mean` and `difference_in_units` are in points or shares, averaged over raters and items.
    """

    conditions: list[str]
    points: np.ndarray
    variances: dict[str, float]
    deviance: float
    notes: list[str]
    _point: LaplacePoint
    _covariance: np.ndarray
    _freedom: int

    def difference(self, condition: str, against: str) -> Estimate:
        weights = self._unit(condition) - self._unit(against)
        return self._estimate(weights @ self._point.parameters, weights)

    def mean(self, condition: str) -> Estimate:
        return self._estimate(*self._expected(condition))

    def difference_in_units(self, condition: str, against: str) -> Estimate:
        (own, own_slopes), (other, other_slopes) = map(self._expected, (condition, against))
        return self._estimate(own - other, own_slopes - other_slopes)

    def _unit(self, condition: str) -> np.ndarray:
        return np.eye(len(self._covariance))[TERMS + self.conditions.index(condition)]

    def _expected(self, condition: str) -> tuple[float, np.ndarray]:
        """The mean answer, by quadrature over the effects, and its slope in each parameter."""
        parameters, unit = self._point.parameters, self._unit(condition)
        first_cut = TERMS + len(self.conditions)
        cuts, sd = np.r_[0, parameters[first_cut:]], np.sqrt(parameters[:TERMS].sum())
        above = expit(unit @ parameters + sd * _NODES - cuts[:, None])  # (cuts, nodes)
        weights = np.outer(np.diff(self.points), _NODE_WEIGHTS / _NODE_WEIGHTS.sum())
        density = weights * above * (1 - above)
        slopes = unit * density.sum()
        slopes[:TERMS] = (density * (1 - 2 * above)).sum() / 2
        slopes[first_cut:] = -density[1:].sum(axis=1)
        return self.points[0] + (weights * above).sum(), slopes

    def _estimate(self, value: float, slopes: np.ndarray) -> Estimate:
        """The error is by the delta method, and the degrees of freedom are Satterthwaite's."""
        point = self._point
        solved = np.linalg.solve(point.information[TERMS:, TERMS:] / 2, slopes[TERMS:])
        log_slopes = solved @ point.information_slopes @ solved / (slopes[TERMS:] @ solved)
        spread = 2 / self._freedom + log_slopes @ self._covariance[:TERMS, :TERMS] @ log_slopes
        se = np.sqrt(slopes @ self._covariance @ slopes)
        return Estimate(float(value), float(se), max(1.0, float(2 / spread)))


def fit_ordinal(answers: pd.DataFrame, *, rough: bool = False) -> OrdinalFit:
    """Fit answers with the columns `worker`, `item`, `condition` and `value`, none missing.

    `rough` is for screening simulated studies: it stops early, and treats the variances as known,
    which makes standard errors a little small.
    Raises Untestable, with the reason, where the answers cannot support the model.
    """
    design = Design(answers)
    points, ranks = np.unique(answers["value"].to_numpy(dtype=float), return_inverse=True)
    if len(points) > MOST_POINTS:
        raise Untestable(f"the answers take more than {MOST_POINTS} different values")
    _refuse_separation(design, ranks)
    laplace = Laplace(design, ranks, exact=design.dense_cells <= _effects.QUICK_CELLS)
    try:
        point = _search.best_point(
            laplace, _start(design, ranks), design.active, 0.02 if rough else 1e-7
        )
        variances = point.parameters[:TERMS]
        if variances.max() >= laplace.ceiling:
            raise Untestable("raters and items explain the answers almost exactly")
        free = np.ones(len(point.parameters), dtype=bool)
        free[:TERMS] = variances > _search.SINGULAR
        steps = 1e-3 * (np.r_[variances, np.ones(len(free) - TERMS)] + 0.05)
        information = (
            point.information[np.ix_(free, free)]
            if rough
            else _search.observed_information(laplace, point, free, steps)
        )
        covariance = np.zeros((len(free), len(free)))
        root = np.linalg.inv(np.linalg.cholesky(information))
        covariance[np.ix_(free, free)] = 2 * root.T @ root
    except LinAlgError:
        raise Untestable("the model did not converge on these answers") from None
    return OrdinalFit(
        conditions=design.conditions,
        points=points,
        variances={**design.named(variances * free[:TERMS]), "residual": _LOGISTIC_VARIANCE},
        deviance=point.criterion,
        notes=design.notes,
        _point=point,
        _covariance=covariance,
        _freedom=len(ranks) - len(design.conditions),
    )


def _refuse_separation(design: Design, ranks: np.ndarray) -> None:
    """Where conditions are separated, the likelihood grows without end."""
    ranges = pd.Series(ranks).groupby(design.condition).agg(["min", "max"])
    for name, lowest, highest in zip(design.conditions, ranges["min"], ranges["max"], strict=True):
        if highest == 0 or lowest == ranks.max():
            raise Untestable(
                f"every answer for {quoted(str(name))} is at the {'top' if highest else 'bottom'} "
                "of the scale, which makes its log odds infinite (separation)"
            )
    for rank in range(1, ranks.max()):
        if not ((ranges["min"] < rank) & (ranges["max"] > rank)).any():
            raise Untestable(
                "the conditions' answers hardly overlap, which makes their log odds infinite "
                "(separation)"
            )


def _start(design: Design, ranks: np.ndarray) -> np.ndarray:
    """From the ranks' moments and the shares of answers above each cut."""
    ratios = _search.moment_ratios(design, ranks.astype(float))
    variances = np.where(design.active, _LOGISTIC_VARIANCE * ratios, 0)
    counts = pd.crosstab(design.condition, ranks).to_numpy() + 0.5
    below = counts.cumsum(axis=1)[:, :-1] / counts.sum(axis=1, keepdims=True)
    # Effects flatten the curve of shares by about this much (Zeger, Liang and Albert 1988).
    logits = logit(below) * np.sqrt(1 + 0.346 * variances.sum())
    cuts = logits.mean(axis=0) - logits[:, 0].mean()
    means = np.average(cuts - logits, axis=1, weights=below * (1 - below))
    return np.r_[variances, means, cuts[1:]]

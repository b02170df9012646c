"""The crossed mixed model: REML estimates with Satterthwaite's degrees of freedom.

In lme4's notation the full model is
value ~ condition + (1|worker) + (1|item) + (1|worker:condition) + (1|item:condition).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import LinAlgError

from analysis.estimates import Estimate, Untestable
from analysis.mixed._likelihood import Likelihood, Point
from analysis.mixed._search import CEILING, best_point, observed_information

__all__ = ["MixedFit", "fit_mixed"]

# Sizes of the dense block. Above the first, one evaluation takes seconds and the degrees of
# freedom are in the hundreds, so the fit is rough.
_LARGE_BLOCK = 1500
_LARGEST_BLOCK = 8000
# A variance this small beside the residual's counts as zero.
_SINGULAR = 1e-7
_NOUNS = {"worker": "rater", "item": "item"}


@dataclass(frozen=True, eq=False)
class MixedFit:
    """`variances` has the terms that the design can separate; `notes` explains the others."""

    conditions: list[str]
    variances: dict[str, float]
    reml_criterion: float
    notes: list[str]
    _point: Point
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
    values = answers["value"].to_numpy(dtype=float)
    condition, names = pd.factorize(answers["condition"])
    if not (answers.groupby(condition)["value"].nunique() > 1).any():
        raise Untestable("the answers do not vary within any condition")
    codes = {factor: pd.factorize(answers[factor])[0] for factor in _NOUNS}
    cells = {factor: len(np.unique(codes[factor] * len(names) + condition)) for factor in codes}
    dense, closed = sorted(codes, key=cells.__getitem__)
    if cells[dense] > _LARGEST_BLOCK:
        raise Untestable(
            f"raters and items each have over {_LARGEST_BLOCK:,} pairings with conditions, "
            "which is more than the mixed model can hold in memory"
        )
    terms = [dense, f"{dense}:condition", closed, f"{closed}:condition"]
    separable, notes = [], []
    for factor in (dense, closed):
        level, cell, note = _separable(factor, codes[factor], cells[factor], len(names))
        separable += [level, cell and interactions]
        notes += [note] if note else []
    active = np.array(separable)

    centre, scale = float(values.mean()), float(values.std())
    likelihood = Likelihood((values - centre) / scale, condition, codes[dense], codes[closed])
    rough = rough or cells[dense] > _LARGE_BLOCK
    try:
        point = best_point(likelihood, active, tolerance=0.005 if rough else 1e-10)
        free = point.ratios > _SINGULAR
        information = (
            point.information[np.ix_(free, free)]
            if rough
            else observed_information(likelihood, point, free)
        )
    except LinAlgError:
        raise Untestable("the mixed model did not converge on these answers") from None
    if point.ratios.max() > CEILING / 2:
        raise Untestable("raters and items explain the answers exactly, which leaves no error")

    residual = point.residual * scale**2
    variances = dict(zip(terms, np.where(free, point.ratios * residual, 0).tolist(), strict=True))
    kept = sorted(term for term, is_active in zip(terms, active, strict=True) if is_active)
    return MixedFit(
        conditions=list(names),
        variances={**{term: variances[term] for term in kept}, "residual": residual},
        reml_criterion=point.criterion + 2 * likelihood.freedom * float(np.log(scale)),
        notes=notes,
        _point=point,
        _scale=scale,
        _centre=centre,
        _free=free,
        _ratio_covariance=2 * _inverse_where_curved(information),
        _freedom=likelihood.freedom,
    )


def _separable(
    factor: str, codes: np.ndarray, cells: int, conditions: int
) -> tuple[bool, bool, str]:
    """Whether the design identifies the factor's term, and its interaction; and if not, why."""
    noun, levels = _NOUNS[factor], int(codes.max()) + 1
    if levels == 1:
        return False, False, f"There is one {noun}, so the results describe that {noun} alone."
    if cells == conditions:
        raise Untestable(
            f"each condition has a single {noun}, so conditions and {noun}s cannot be told apart"
        )
    if levels == len(codes):
        return False, False, f"Each {noun} has one answer, so the model needs no {noun} terms."
    if cells == levels:
        return (
            True,
            False,
            f"Each {noun} met one condition, so conditions are compared between {noun}s, and "
            f"the {noun} term includes {noun} × condition.",
        )
    if cells == len(codes):
        return (
            True,
            False,
            f"No {noun} has two answers in one condition, so the residual includes "
            f"{noun} × condition.",
        )
    return True, True, ""


def _inverse_where_curved(information: np.ndarray) -> np.ndarray:
    """Directions in which the likelihood is flat are left out, as lmerTest leaves them."""
    curvatures, directions = np.linalg.eigh(information)
    curved = curvatures > 1e-8
    return directions[:, curved] / curvatures[curved] @ directions[:, curved].T

"""Finding the parameters that minimise a criterion. The first four are variances."""

from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np
from scipy.linalg import LinAlgError

from analysis.mixed._design import Design

TERMS = 4
# Stands for a variance of zero, at which the gradient's formula would divide by zero.
FLOOR = 1e-8
# A variance this small counts as zero.
SINGULAR = 1e-7
_MOST_STEPS = 100
_HALVINGS = 12
# A longer step, in squared standard errors, says little about the curvature at its end.
_NEAR = 4
# A search that can get no further is still accepted where it expects to gain less than this.
_ACCEPTABLE_GAIN = 0.01


@dataclass(frozen=True)
class Point:
    """`criterion` is −2 log likelihood, or NaN. `information` is near its second derivatives."""

    parameters: np.ndarray
    criterion: float
    gradient: np.ndarray
    information: np.ndarray


PointT = TypeVar("PointT", bound=Point, covariant=True)


class Criterion(Protocol[PointT]):
    ceiling: float
    # Steps for which the information is trusted as it is.
    plain_steps: int

    def at(self, parameters: np.ndarray) -> PointT: ...


def moment_ratios(design: Design, values: np.ndarray) -> np.ndarray:
    """A start for the variances over the residual's, from answers that share a level or cell."""
    condition = design.condition
    centred = values - (np.bincount(condition, values) / np.bincount(condition))[condition]
    estimates = np.zeros(TERMS)
    effects = np.zeros((2, len(values)))
    # Taking out the other factor's predicted effects makes each pass less noisy than the last.
    for side in (0, 1, 0, 1):
        rest = centred - effects[1 - side]
        level, cell = design.codes[2 * side : 2 * side + 2]
        size, cell_size = np.bincount(level)[level], np.bincount(cell)[cell]
        total, cell_total = np.bincount(level, rest)[level], np.bincount(cell, rest)[cell]
        shared = _pair_mean(rest * (total - cell_total), size - cell_size)
        own = max(_pair_mean(rest * (cell_total - rest), cell_size - 1) - shared, 0)
        estimates[2 * side : 2 * side + 2] = shared, own
        effects[side] = total * shared / (size * shared + rest.var() + FLOOR)
    residual = max(centred.var() - estimates.sum(), 0.1 * centred.var())
    return np.maximum(estimates / residual, 0.005)


def _pair_mean(products: np.ndarray, partners: np.ndarray) -> float:
    """Weighted so that the busiest raters, who have most of the pairs, do not decide it."""
    weights = 1 / (partners + 3.0) ** 2
    pairs = partners @ weights
    return max(float(products @ weights / pairs), 0.0) if pairs else 0.0


def best_point(
    criterion: Criterion[PointT], start: np.ndarray, active: np.ndarray, tolerance: float
) -> PointT:
    """Newton's method, until a step promises less than `tolerance` or a variance is unbounded."""
    point = criterion.at(np.r_[np.where(active, start[:TERMS], FLOOR), start[TERMS:]])
    history: list[tuple[np.ndarray, np.ndarray]] = []
    for number in range(_MOST_STEPS):
        history = history if number > criterion.plain_steps else []
        step = _bounded_step(point, _curvature(point, history), active)
        gain = -point.gradient @ step
        if point.parameters[:TERMS].max() >= criterion.ceiling or gain < tolerance:
            return point
        if better := _downhill(criterion, point, step):
            moved = (better.parameters - point.parameters, better.gradient - point.gradient)
            history, point = [*history[-len(start) :], moved], better
        elif history:
            history = []
        else:
            break
    if gain > _ACCEPTABLE_GAIN:
        raise LinAlgError("the search did not converge")
    return point


def _curvature(point: Point, history: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The point's information, corrected by BFGS to match how the gradient has really changed."""
    curvature = point.information + np.diag(1e-9 * np.abs(point.information.diagonal()) + 1e-12)
    for step, change in history:
        expected = curvature @ step
        length = expected @ step
        if length < _NEAR and length / 20 < change @ step < 20 * length:
            curvature = curvature + np.outer(change, change) / (change @ step)
            curvature -= np.outer(expected, expected) / length
    return curvature


def _downhill(criterion: Criterion[PointT], point: Point, step: np.ndarray) -> PointT | None:
    for halving in range(_HALVINGS):
        parameters = point.parameters + step / 2**halving
        parameters[:TERMS] = parameters[:TERMS].clip(FLOOR, criterion.ceiling)
        try:
            trial = criterion.at(parameters)
        except LinAlgError:
            continue
        change = trial.criterion - point.criterion
        if np.isnan(change):
            # A large design has only the gradient, whose mean along the step gives the change.
            change = (point.gradient + trial.gradient) @ (parameters - point.parameters) / 2
        if change < 1e-9:
            return trial
    return None


def _bounded_step(point: Point, curvature: np.ndarray, active: np.ndarray) -> np.ndarray:
    """The minimum of the local quadratic among variances that are not negative."""
    lowest = FLOOR - point.parameters[:TERMS]
    best, best_change = np.zeros(len(curvature)), 0.0
    for pattern in range(2**TERMS):
        pinned = (pattern >> np.arange(TERMS)) % 2 == 1
        if (pinned & ~active).any():
            continue
        free, step = np.ones(len(curvature), dtype=bool), np.zeros(len(curvature))
        free[:TERMS], step[:TERMS] = active & ~pinned, np.where(pinned, lowest, 0.0)
        pull = (point.gradient + curvature @ step)[free]
        step[free] = -np.linalg.solve(curvature[np.ix_(free, free)], pull)
        change = point.gradient @ step + step @ curvature @ step / 2
        if (step[:TERMS] >= lowest).all() and change < best_change:
            best, best_change = step, change
            if not pattern:
                break
    return best


def observed_information(
    criterion: Criterion[Point], point: Point, free: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    """The second derivatives in the free parameters, by differences of the gradient."""
    rows = []
    for index in np.flatnonzero(free):
        moved = criterion.at(point.parameters + steps * (np.arange(len(free)) == index))
        rows.append((moved.gradient - point.gradient)[free] / steps[index])
    hessian = np.reshape(rows, (len(rows), len(rows)))
    return (hessian + hessian.T) / 2


def inverse_where_curved(information: np.ndarray) -> np.ndarray:
    """Directions in which the likelihood is flat are left out, as lmerTest leaves them."""
    curvatures, directions = np.linalg.eigh(information)
    curved = curvatures > 1e-8
    return directions[:, curved] / curvatures[curved] @ directions[:, curved].T

"""Finding the variance ratios that minimise the REML criterion."""

import numpy as np
from scipy.linalg import LinAlgError
from scipy.optimize import minimize

from analysis.mixed._likelihood import Likelihood, Point

# Stands for a variance of zero, at which the gradient's formula would divide by zero.
FLOOR = 1e-8
# At this ratio, the residual variance has vanished.
CEILING = 1e5
_NEWTON_STEPS = 40
_HALVINGS = 6


def moment_ratios(likelihood: Likelihood) -> np.ndarray:
    """A start, from the covariance of answers that share a level or a cell."""
    design, values = likelihood.data[:, :-1], likelihood.data[:, -1]
    centred = values - design @ (design.T @ values / design.sum(axis=0))
    estimates = np.zeros(4)
    effects = np.zeros((2, len(values)))
    # Taking out the other factor's predicted effects makes each pass less noisy than the last.
    for side in (0, 1, 0, 1):
        rest = centred - effects[1 - side]
        level, cell = likelihood.codes[2 * side : 2 * side + 2]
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


def best_point(likelihood: Likelihood, active: np.ndarray, tolerance: float) -> Point:
    """Newton steps on the average information; L-BFGS-B where they do not settle."""
    point = likelihood.at(np.where(active, moment_ratios(likelihood), FLOOR))
    for _ in range(_NEWTON_STEPS):
        step = _bounded_step(point, active)
        if point.ratios.max() == CEILING or -point.gradient @ step < tolerance:
            return point
        for halving in range(_HALVINGS):
            trial = likelihood.at(np.clip(point.ratios + step / 2**halving, FLOOR, CEILING))
            if trial.criterion < point.criterion + 1e-9:
                break
        else:
            break
        point = trial
    return _quasi_newton(likelihood, point, active)


def _bounded_step(point: Point, active: np.ndarray) -> np.ndarray:
    """The minimum of the local quadratic among ratios that are not negative."""
    curvature = point.information + np.diag(1e-9 * np.abs(point.information.diagonal()) + 1e-12)
    lowest = FLOOR - point.ratios
    best, best_change = np.zeros(4), 0.0
    for pattern in range(16):
        pinned = (pattern >> np.arange(4)) % 2 == 1
        if (pinned & ~active).any():
            continue
        free = active & ~pinned
        step = np.where(pinned, lowest, 0.0)
        pull = (point.gradient + curvature @ step)[free]
        step[free] = -np.linalg.solve(curvature[np.ix_(free, free)], pull)
        change = point.gradient @ step + step @ curvature @ step / 2
        if (step >= lowest).all() and change < best_change:
            best, best_change = step, change
            if not pattern:
                break
    return best


def _quasi_newton(likelihood: Likelihood, start: Point, active: np.ndarray) -> Point:
    def point_at(ratios: np.ndarray) -> Point:
        complete = np.full(4, FLOOR)
        complete[active] = ratios
        return likelihood.at(complete)

    def objective(ratios: np.ndarray) -> tuple[float, np.ndarray]:
        point = point_at(ratios)
        return point.criterion, point.gradient[active]

    found = minimize(
        objective,
        start.ratios[active],
        jac=True,
        method="L-BFGS-B",
        bounds=[(FLOOR, CEILING)] * int(active.sum()),
        options={"ftol": 1e-13, "gtol": 1e-7, "maxfun": 200},
    )
    point = point_at(found.x)
    if -point.gradient @ _bounded_step(point, active) > 0.01:
        raise LinAlgError("the search did not converge")
    return point


def observed_information(likelihood: Likelihood, point: Point, free: np.ndarray) -> np.ndarray:
    """The criterion's second derivatives in the free ratios, by differences of its gradient."""
    rows = []
    for index in np.flatnonzero(free):
        step = 1e-6 * (point.ratios[index] + 0.05)
        moved = likelihood.at(point.ratios + step * (np.arange(4) == index))
        rows.append((moved.gradient - point.gradient)[free] / step)
    hessian = np.reshape(rows, (len(rows), len(rows)))
    return (hessian + hessian.T) / 2

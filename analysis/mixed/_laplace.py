"""Laplace's approximation to the likelihood of the cumulative logit model, with its gradient.

P(answer ≤ j) = F(cut j − η), where F is the logistic function, η is the condition's mean plus the
random effects, and the first cut is 0. With two points, that is logistic regression. The
parameters are the four variances, then the conditions' means, then the other cuts.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, block_diag
from scipy.special import expit, log_expit

from analysis.mixed._design import Design
from analysis.mixed._effects import Effects, effects_of
from analysis.mixed._search import TERMS, Point

_MOST_STEPS = 100
_MODE_TOLERANCE = 1e-8
# A step that moves no effect further than this cannot overshoot.
_SAFE_STEP = 0.3
# Once the effects move less than this, the weights are close enough to keep their factorisation.
_CLOSE = 0.05


@dataclass(frozen=True)
class LaplacePoint(Point):
    # Of the means and cuts, were the variances known: (variances, parameters, parameters).
    information_slopes: np.ndarray


class Laplace:
    # An SD of 10 on the logit scale: every rater or item always gives the same answer.
    ceiling = 100.0
    plain_steps = 0

    def __init__(self, design: Design, points: np.ndarray, *, exact: bool) -> None:
        """`points` numbers the scale's points from 0, and each of them occurs."""
        self.design, self.points, self.effects = design, points, effects_of(design, exact=exact)
        self.counts = np.bincount(points)
        width, top = len(design.conditions), len(self.counts) - 1
        # How the distances from η to the cuts above and below an answer move with the parameters.
        cuts = np.eye(top + 2)[:, 2:-1]
        means = np.eye(width)[design.condition]
        self.upper = np.hstack([-means, cuts[points + 1]])
        self.lower = np.hstack([-means, cuts[points]])
        self.gaps = np.hstack([np.zeros((top - 1, width)), np.diff(cuts[1:-1], axis=0)])
        self.upper_end = np.where(points == top, np.inf, 0)
        self.lower_end = np.where(points == 0, -np.inf, 0)
        # Each search for the mode starts where the last one ended.
        self.mode = np.zeros(len(points))

    def at(self, parameters: np.ndarray) -> LaplacePoint:
        variances, fixed = parameters[:TERMS], parameters[TERMS:]
        gaps, within = self.gaps @ fixed, self.counts[1:-1]
        if (gaps <= 0).any():
            raise LinAlgError("the cuts are out of order")
        upper, lower = self.upper @ fixed + self.upper_end, self.lower @ fixed + self.lower_end
        self.mode, effects = self._find_mode(variances, upper, lower)
        upper, lower = upper - self.mode, lower - self.mode

        # P = F(upper) − F(lower) = F(upper) F(−lower) (1 − exp(−gap))
        above, below = expit(-upper), expit(lower)
        upper_weight, lower_weight = above * (1 - above), below * (1 - below)
        score, weights = below - above, upper_weight + lower_weight
        deviance = -2 * (_log_chance(upper, lower) + within @ np.log(-np.expm1(-gaps)))
        gap_slope = np.exp(-gaps) / -np.expm1(-gaps)

        # The log determinant depends on the weights, and so on everything that moves the mode.
        uncertainty = effects.answer_variances()
        upper_bend = uncertainty * upper_weight * (2 * above - 1)
        lower_bend = uncertainty * lower_weight * (1 - 2 * below)
        bend = -(upper_bend + lower_bend)
        pushes = self.upper * upper_weight[:, None] + self.lower * lower_weight[:, None]
        working = self.design.shared_sums(score)
        weighted = weights[:, None] * working
        moved_by_bend, moved_by_fixed, moved_by_variances = np.split(
            effects.predict(np.column_stack([bend, pushes, weighted])), [1, 1 + len(fixed)], axis=1
        )
        shift = moved_by_bend.ravel()
        gradient = [
            effects.traces() + (bend - weights * shift - score) @ working,
            self.upper.T @ (upper_bend - 2 * above)
            + self.lower.T @ (lower_bend + 2 * below)
            + pushes.T @ shift
            - 2 * self.gaps.T @ (within * gap_slope),
        ]

        of_fixed = (
            self.upper.T @ (self.upper * upper_weight[:, None])
            + self.lower.T @ (self.lower * lower_weight[:, None])
            + self.gaps.T @ (self.gaps * (within * gap_slope * (1 + gap_slope))[:, None])
            - pushes.T @ moved_by_fixed
        )
        absorbed = pushes - weights[:, None] * moved_by_fixed
        return LaplacePoint(
            parameters=parameters,
            criterion=float(deviance + score @ self.mode + effects.log_det),
            gradient=np.concatenate(gradient),
            information=block_diag(weighted.T @ (working - moved_by_variances), 2 * of_fixed),
            information_slopes=np.array(
                [-(summed := sums @ absorbed).T @ summed for sums in self.design.sums]
            ),
        )

    def _find_mode(
        self, variances: np.ndarray, upper: np.ndarray, lower: np.ndarray
    ) -> tuple[np.ndarray, Effects]:
        """Newton's method for the likeliest sum of each answer's effects, and Σ there.

        The sums are ZGZ' times `dual`, which gives their penalty without inverting G.
        """
        mode, dual, change = self.mode, None, np.inf

        def penalised(mode: np.ndarray, dual: np.ndarray) -> float:
            return _log_chance(upper - mode, lower - mode) - dual @ mode / 2

        for _ in range(_MOST_STEPS):
            above, below = expit(mode - upper), expit(lower - mode)
            if change > _CLOSE or change < _MODE_TOLERANCE:
                weights = above * (1 - above) + below * (1 - below)
                effects = self.effects(variances, weights)
            if change < _MODE_TOLERANCE:
                return mode, effects
            target = weights * mode + below - above
            next_mode = effects.predict(target)
            next_dual = target - weights * next_mode
            change = np.abs(next_mode - mode).max()
            if change > _SAFE_STEP:
                if dual is None:
                    mode, dual = np.zeros((2, len(mode)))
                least = penalised(mode, dual)
                while penalised(next_mode, next_dual) < least - 1e-9:
                    next_mode, next_dual = (mode + next_mode) / 2, (dual + next_dual) / 2
            mode, dual = next_mode, next_dual
        raise LinAlgError("the effects have no mode")


def _log_chance(upper: np.ndarray, lower: np.ndarray) -> float:
    return float((log_expit(upper) + log_expit(-lower)).sum())

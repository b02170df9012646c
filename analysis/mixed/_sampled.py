"""The effects of a large design, in time and memory that grow only with its answers.

Equations are solved by conjugate gradients. Of Σ, each factor's own blocks are exact, and what
the other factor adds to them is estimated from seeded draws of the effects.
"""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import LinAlgError

from analysis.mixed._design import Blocks, Design

_BATCHES, _BATCH_SIZE = 2, 8
_TOLERANCE = 1e-8
_MOST_STEPS = 2000


class SampledEffects:
    log_det = np.nan

    def __init__(self, design: Design, variances: np.ndarray, weights: np.ndarray) -> None:
        self.dense, self.closed = design.dense, design.closed
        self.variances, self.weights = variances, weights
        self.dense_blocks = Blocks(self.dense, variances[:2], weights)
        self.closed_blocks = Blocks(self.closed, variances[2:], weights)
        shape = (self.closed_blocks.counts.size, self.dense_blocks.counts.size)
        self.crossing = sparse.csr_array((weights, (self.closed.cell, self.dense.cell)), shape)
        self.crossing_t = self.crossing.T.tocsr()

    def predict(self, columns: np.ndarray) -> np.ndarray:
        dense, closed = self._effects(columns.reshape(len(columns), -1))
        return (dense[self.dense.cell] + closed[self.closed.cell]).reshape(columns.shape)

    def traces(self) -> np.ndarray:
        dense, closed = self._draws
        return np.array(
            [
                *self.dense_blocks.traces(_blocks_of(self.crossing_t @ closed, self.dense.shape)),
                *self.closed_blocks.traces(_blocks_of(self.crossing @ dense, self.closed.shape)),
            ]
        )

    def answer_variances(self) -> np.ndarray:
        dense, closed = self._draws
        closed_means = -(self.closed_blocks @ (self.crossing @ dense))
        dense_means = -(self.dense_blocks @ (self.crossing_t @ closed))
        own = sum(
            (np.einsum("iaa->ia", blocks.full()).ravel() + (means**2).mean(axis=1))[factor.cell]
            for factor, blocks, means in (
                (self.dense, self.dense_blocks, dense_means),
                (self.closed, self.closed_blocks, closed_means),
            )
        )
        return own + 2 * (dense[self.dense.cell] * closed_means[self.closed.cell]).mean(axis=1)

    @cached_property
    def _draws(self) -> tuple[np.ndarray, np.ndarray]:
        """Cell effects with the covariance Σ: made-up effects, less their own predictions.

        The same random signs serve at every point, so the gradient stays smooth.
        """
        chance = np.random.default_rng(0)

        def signs(rows: int) -> np.ndarray:
            return 2.0 * chance.integers(0, 2, (rows, _BATCH_SIZE), dtype=np.int8) - 1

        def made_up(shape: tuple[int, int], sds: np.ndarray) -> np.ndarray:
            levels, width = shape
            return sds[0] * signs(levels).repeat(width, axis=0) + sds[1] * signs(levels * width)

        sds, weights = np.sqrt(self.variances), self.weights[:, None]
        dense_errors, closed_errors = [], []
        for _ in range(_BATCHES):
            dense, closed = made_up(self.dense.shape, sds[:2]), made_up(self.closed.shape, sds[2:])
            signal = dense[self.dense.cell] + closed[self.closed.cell]
            predicted = self._effects(weights * signal + np.sqrt(weights) * signs(len(weights)))
            dense_errors.append(dense - predicted[0])
            closed_errors.append(closed - predicted[1])
        return np.hstack(dense_errors), np.hstack(closed_errors)

    def _effects(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """ΣZ'x, for the dense cells and for the closed ones."""
        alone = self.closed_blocks @ (self.closed.cell_sums @ columns)
        dense = self._solve(self.dense.cell_sums @ columns - self.crossing_t @ alone)
        return dense, alone - self.closed_blocks @ (self.crossing @ dense)

    def _solve(self, residual: np.ndarray) -> np.ndarray:
        """(K⁻¹ − C'KC)⁻¹x, preconditioned by the dense factor's K.

        SciPy's solver takes one column at a time, and would need K⁻¹, which a variance of zero
        makes infinite. Here `unscaled` carries K⁻¹ times the direction.
        """
        solution, direction = np.zeros_like(residual), self.dense_blocks @ residual
        unscaled, size = residual, _dots(residual, direction)
        goal = _TOLERANCE**2 * size
        for _ in range(_MOST_STEPS):
            if (size <= goal).all():
                return solution
            image = unscaled - self.crossing_t @ (self.closed_blocks @ (self.crossing @ direction))
            length = _ratio(size, _dots(direction, image))
            solution += length * direction
            residual = residual - length * image
            scaled = self.dense_blocks @ residual
            size, previous = _dots(residual, scaled), size
            carried = _ratio(size, previous)
            direction, unscaled = scaled + carried * direction, residual + carried * unscaled
        raise LinAlgError("conjugate gradients did not converge")


def _blocks_of(draws: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Each level's block of the draws' covariance."""
    cells = draws.reshape(*shape, -1)
    return cells @ cells.transpose(0, 2, 1) / draws.shape[1]


def _dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", first, second)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Zero for a column that is already solved exactly."""
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)

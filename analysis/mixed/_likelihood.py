"""The REML criterion of the crossed model, with its gradient and average information.

The answers' covariance is σ²H, where H = R + ZGZ'. R holds the residual and the two terms of
the factor with more cells (usually items), and has a closed-form inverse. G = LL holds the two
terms of the other factor. Only M = I + L Z'R⁻¹Z L is dense, with a row for each of its cells.

`ratios` are variances over σ², in the order: dense, dense × condition, closed, closed × condition.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import LinAlgError, cho_solve, lapack

# Entries of a temporary array; bounds the memory that is needed beside M.
_CHUNK = 8_000_000


@dataclass(frozen=True)
class Point:
    """The fit at one set of variance ratios. `criterion` is −2 log likelihood."""

    ratios: np.ndarray
    criterion: float
    gradient: np.ndarray
    information: np.ndarray
    residual: float
    means: np.ndarray
    covariance: np.ndarray
    covariance_slopes: np.ndarray  # (ratios, conditions, conditions)


class Likelihood:
    def __init__(
        self, values: np.ndarray, condition: np.ndarray, dense: np.ndarray, closed: np.ndarray
    ) -> None:
        """`condition`, `dense` and `closed` are codes from 0, one for each value."""
        self.width = width = int(condition.max()) + 1
        self.data = np.column_stack([np.eye(width)[condition], values])
        self.freedom = len(values) - width

        cells, dense_cell = np.unique(dense * width + condition, return_inverse=True)
        self.owner = cells // width
        self.cells_owned = np.bincount(self.owner)
        self.dense_counts = sparse.diags_array(np.bincount(dense_cell).astype(float)).tocsr()
        owners = _sums(self.owner)
        self.siblings = (owners.T @ owners).tocsr()
        self.sibling_rows = self.siblings.tocoo().row

        closed_cell = closed * width + condition
        size = (int(closed.max()) + 1) * width
        self.counts = np.bincount(closed_cell, minlength=size).reshape(-1, width)
        self.codes = (dense, dense_cell, closed, closed_cell)
        self.sums = (_sums(dense), _sums(dense_cell), _sums(closed), _sums(closed_cell, size))
        self.crossing = (self.sums[3] @ self.sums[1].T).tocsr()  # (closed cells, dense cells)
        self.crossing_t = self.crossing.T.tocsr()
        self.block_columns = np.arange(size).reshape(-1, width).repeat(width, axis=0).ravel()

    def at(self, ratios: np.ndarray) -> Point:
        # R⁻¹ = I − Z_c K Z_c', where K has one small block for each level of the closed factor.
        shrink = 1 / (1 + ratios[3] * self.counts)
        level_shrink = 1 / (1 + ratios[2] * (self.counts * shrink).sum(axis=1))
        blocks = np.einsum("i,ia,ib->iab", ratios[2] * level_shrink, shrink, shrink)
        blocks += ratios[3] * shrink[:, :, None] * np.eye(self.width)
        starts = np.arange(0, blocks.size + 1, self.width)
        k = sparse.csr_array((blocks.ravel(), self.block_columns, starts))

        root = self._root(ratios)
        inner = self.dense_counts - self.crossing_t @ (k @ self.crossing)
        m = root @ (inner @ root).toarray()
        m[np.diag_indices_from(m)] += 1
        factor, failed = lapack.dpotrf(m.T, lower=True, overwrite_a=True)
        if failed:
            raise LinAlgError("M is not positive definite")
        log_det = (
            2 * np.log(factor.diagonal()).sum() - np.log(shrink).sum() - np.log(level_shrink).sum()
        )

        def solve_r(columns: np.ndarray) -> np.ndarray:
            return columns - (k @ (self.sums[3] @ columns))[self.codes[3]]

        def solve_h(columns: np.ndarray) -> np.ndarray:
            sums = root @ (self.sums[1] @ solve_r(columns))
            effects = root @ cho_solve((factor, True), sums, check_finite=False)
            return solve_r(columns - effects[self.codes[1]])

        solved = solve_h(self.data)
        weights = solved[:, :-1]  # H⁻¹X
        products = self.data.T @ solved
        unscaled = np.linalg.inv(products[:-1, :-1])
        means = unscaled @ products[:-1, -1]
        projected = solved[:, -1] - weights @ means  # Py
        squares = self.data[:, -1] @ projected
        if not squares > 0:
            raise LinAlgError("no residual variance")
        residual = squares / self.freedom

        working = np.column_stack(
            [(sums @ projected)[codes] for sums, codes in zip(self.sums, self.codes, strict=True)]
        )
        explained = working.T @ projected
        overlap = weights.T @ working
        information = working.T @ solve_h(working) - overlap.T @ unscaled @ overlap
        information -= np.outer(explained, explained) / squares
        spreads = np.array([(summed := sums @ weights).T @ summed for sums in self.sums])

        # One triangle of M⁻¹ with half its diagonal: M⁻¹ = half + half'. It replaces `factor`.
        half = lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T
        half[np.diag_indices_from(half)] /= 2
        traces = [*self._dense_traces(half, ratios), *self._closed_traces(half, root, blocks)]
        return Point(
            ratios=ratios,
            criterion=float(
                log_det
                - np.linalg.slogdet(unscaled)[1]
                + self.freedom * (1 + np.log(2 * np.pi * residual))
            ),
            gradient=traces - np.einsum("ab,kab->k", unscaled, spreads) - explained / residual,
            information=information / residual,
            residual=float(residual),
            means=means,
            covariance=residual * unscaled,
            covariance_slopes=residual
            * (unscaled @ spreads @ unscaled - np.multiply.outer(explained / squares, unscaled)),
        )

    def _root(self, ratios: np.ndarray) -> sparse.csr_array:
        """L, the symmetric square root of G."""
        own = np.sqrt(ratios[1])
        shared = (np.sqrt(ratios[1] + self.cells_owned * ratios[0]) - own) / self.cells_owned
        rows, columns = self.sibling_rows, self.siblings.indices
        entries = shared[self.owner[rows]] + own * (rows == columns)
        return sparse.csr_array((entries, columns, self.siblings.indptr))

    def _dense_traces(self, half: np.ndarray, ratios: np.ndarray) -> tuple[float, float]:
        """tr(H⁻¹ ∂H) for the dense terms, from Z'H⁻¹Z = L⁻¹(I − M⁻¹)L⁻¹."""
        rows, size = self.sibling_rows, self.cells_owned
        totals = 2 * np.bincount(self.owner[rows], half[rows, self.siblings.indices])
        diagonals = 2 * np.bincount(self.owner, half.diagonal())
        along_mean = (size - totals) / (ratios[1] + size * ratios[0])
        across_mean = (size - 1 - diagonals + totals / size) / ratios[1]
        return along_mean.sum(), (along_mean / size + across_mean).sum()

    def _closed_traces(
        self, half: np.ndarray, root: sparse.csr_array, blocks: np.ndarray
    ) -> tuple[float, float]:
        """tr(H⁻¹ ∂H) for the closed terms, from each level's block of Z_c'H⁻¹Z_c."""
        width = self.width
        left, right = root @ half, self.crossing @ root
        step = max(1, _CHUNK // (len(half) * width)) * width
        pieces = []
        for first in range(0, self.counts.size, step):
            product = self.crossing[first : first + step] @ left
            part = right[first : first + step]
            levels = np.repeat(np.arange(part.shape[0]) // width, np.diff(part.indptr))
            gathered = product.reshape(-1, width, len(half))[levels, :, part.indices]
            adder = sparse.csr_array((part.data, np.arange(part.nnz), part.indptr))
            pieces.append(adder @ gathered)
        through = np.concatenate(pieces).reshape(-1, width, width)
        kept = np.eye(width) - blocks * self.counts[:, None, :]
        within = self.counts[:, :, None] * kept - 2 * kept.transpose(0, 2, 1) @ through @ kept
        return within.sum(), np.einsum("iaa->", within)


def _sums(codes: np.ndarray, size: int | None = None) -> sparse.csr_array:
    """The matrix that adds up values by their code."""
    shape = (size or int(codes.max()) + 1, len(codes))
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))), shape=shape)

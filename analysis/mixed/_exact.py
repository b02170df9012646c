"""The effects by Cholesky's method, which is exact.

The closed factor is eliminated through its blocks K. With the dense factor's G = LL, only
M = I + L(Z'WZ − C'KC)L is left to factor. It has a row for each of that factor's cells.
"""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import LinAlgError, lapack

from analysis.mixed._design import Blocks, Design, sums_by

# Entries of a temporary array; bounds the memory that is needed beside M.
_CHUNK = 4_000_000


class Layout:
    """Where the sparse matrices have their entries, which no variance or weight changes."""

    def __init__(self, design: Design) -> None:
        dense, self.closed = design.dense, design.closed
        levels, self.width = self.closed.shape
        self.size = len(dense.used_cells)
        self.cell = np.searchsorted(dense.used_cells, dense.cell)
        self.cell_sums = sums_by(self.cell, self.size)
        self.owner = dense.used_cells // self.width
        self.cells_owned = np.bincount(self.owner)
        owners = sums_by(self.owner, dense.shape[0])
        self.siblings = (owners.T @ owners).tocsr()
        self.sibling_rows = self.siblings.tocoo().row

        # A link is a closed cell and a dense cell that share an answer: an entry of C.
        links, self.link = np.unique(self.closed.cell * self.size + self.cell, return_inverse=True)
        self.link_rows, self.link_columns = np.divmod(links, self.size)
        self.link_starts = np.searchsorted(self.link_rows, np.arange(levels * self.width + 1))
        self.link_sums = sums_by(self.link_rows, levels * self.width)
        cells = np.arange(levels * self.width).reshape(levels, self.width)
        self.block_columns = cells.repeat(self.width, axis=0).ravel()

    def root(self, variances: np.ndarray) -> sparse.csr_array:
        """L, the symmetric square root of the dense factor's G."""
        own = np.sqrt(variances[1])
        shared = (np.sqrt(variances[1] + self.cells_owned * variances[0]) - own) / self.cells_owned
        rows, columns = self.sibling_rows, self.siblings.indices
        entries = shared[self.owner[rows]] + own * (rows == columns)
        return sparse.csr_array((entries, columns, self.siblings.indptr))


class ExactEffects:
    def __init__(self, layout: Layout, variances: np.ndarray, weights: np.ndarray) -> None:
        self.layout, self.variances = layout, variances
        blocks = self.blocks = Blocks(layout.closed, variances[2:], weights)
        self.full_blocks = blocks.full()
        starts = np.arange(0, self.full_blocks.size + 1, layout.width)
        self.k = sparse.csr_array((self.full_blocks.ravel(), layout.block_columns, starts))
        self.crossing = sparse.csr_array(
            (np.bincount(layout.link, weights), layout.link_columns, layout.link_starts)
        )
        self.crossing_t = self.crossing.T.tocsr()
        self.root = layout.root(variances)

        inner = (self.crossing_t @ (-self.k @ self.crossing)).toarray()
        diagonal = np.diag_indices_from(inner)
        inner[diagonal] += layout.cell_sums @ weights
        m = self.root @ (self.root @ inner).T
        m[diagonal] += 1
        self.factor, failed = lapack.dpotrf(m.T, lower=True, overwrite_a=True)
        if failed:
            raise LinAlgError("M is not positive definite")
        self.log_det = float(2 * np.log(self.factor.diagonal()).sum()) + blocks.log_det

    def predict(self, columns: np.ndarray) -> np.ndarray:
        layout = self.layout
        alone = self.k @ (layout.closed.cell_sums @ columns)
        pull = self.root @ (layout.cell_sums @ columns - self.crossing_t @ alone)
        dense = self.root @ lapack.dpotrs(self.factor, pull, lower=True)[0]
        closed = alone - self.k @ (self.crossing @ dense)
        return dense[layout.cell] + closed[layout.closed.cell]

    def traces(self) -> np.ndarray:
        return np.array([*self._dense_traces(), *self.blocks.traces(self._through)])

    def answer_variances(self) -> np.ndarray:
        layout, k = self.layout, self.full_blocks
        closed = np.einsum("iaa->ia", k + k @ self._through @ k).ravel()
        between = (k.reshape(-1, layout.width)[layout.link_rows] * self._linked).sum(axis=1)
        dense = self._covariance.diagonal()
        return dense[layout.cell] - 2 * between[layout.link] + closed[layout.closed.cell]

    @cached_property
    def _inverse(self) -> np.ndarray:
        triangle = lapack.dpotri(self.factor, lower=True)[0].T
        triangle[np.diag_indices_from(triangle)] /= 2
        return triangle + triangle.T

    @cached_property
    def _covariance(self) -> np.ndarray:
        """Σ for the dense cells."""
        return self.root @ (self.root @ self._inverse).T

    @cached_property
    def _linked(self) -> np.ndarray:
        """For each link, CΣ in its dense cell's column and in the rows of its closed level."""
        layout, width = self.layout, self.layout.width
        step = max(1, _CHUNK // (layout.size * width)) * width
        pieces = []
        for first in range(0, self.crossing.shape[0], step):
            part = self.crossing[first : first + step]
            levels = np.repeat(np.arange(part.shape[0]) // width, np.diff(part.indptr))
            product = (part @ self._covariance).reshape(-1, width, layout.size)
            pieces.append(product[levels, :, part.indices])
        return np.concatenate(pieces)

    @cached_property
    def _through(self) -> np.ndarray:
        sums = self.layout.link_sums @ (self.crossing.data[:, None] * self._linked)
        return sums.reshape(self.full_blocks.shape)

    def _dense_traces(self) -> tuple[float, float]:
        """From Z'H⁻¹Z = L⁻¹(I − M⁻¹)L⁻¹."""
        layout, (shared, own) = self.layout, self.variances[:2]
        rows, size = layout.sibling_rows, layout.cells_owned
        totals = np.bincount(layout.owner[rows], self._inverse[rows, layout.siblings.indices])
        diagonals = np.bincount(layout.owner, self._inverse.diagonal())
        along_mean = (size - totals) / (own + size * shared)
        across_mean = (size - 1 - diagonals + totals / size) / own
        return along_mean.sum(), (along_mean / size + across_mean).sum()

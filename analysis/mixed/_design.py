"""Who answered what: the random terms of a table of answers, and sums over them.

A factor is the raters or the items. It has an effect for each level, and one for each cell, which
is a level under a condition. The factor with fewer cells is called dense, and the other closed,
because its effects are eliminated in closed form. The four variances are always in this order:
dense, dense × condition, closed, closed × condition.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.estimates import Caution, Untestable

_NOUNS = {"worker": "rater", "item": "item"}


class Factor:
    def __init__(self, name: str, labels: pd.Series, condition: np.ndarray) -> None:
        self.name = name
        self.level = pd.factorize(labels)[0]
        self.shape = (int(self.level.max()) + 1, int(condition.max()) + 1)  # (levels, conditions)
        self.cell = self.level * self.shape[1] + condition
        self.used_cells = np.unique(self.cell)
        self.level_sums = sums_by(self.level, self.shape[0])
        self.cell_sums = sums_by(self.cell, self.shape[0] * self.shape[1])


class Design:
    """`active` marks the terms that the answers can separate, and `notes` explain the others."""

    def __init__(self, answers: pd.DataFrame, *, interactions: bool = True) -> None:
        self.condition, names = pd.factorize(answers["condition"])
        self.conditions = list(names)
        if not (answers.groupby(self.condition)["value"].nunique() > 1).any():
            raise Untestable("the answers do not vary within any condition")
        factors = [Factor(name, answers[name], self.condition) for name in _NOUNS]
        self.dense, self.closed = factors = sorted(factors, key=lambda each: len(each.used_cells))
        self.dense_cells = len(self.dense.used_cells)
        self.terms = [term for each in factors for term in (each.name, f"{each.name}:condition")]
        self.codes = [codes for each in factors for codes in (each.level, each.cell)]
        self.sums = [sums for each in factors for sums in (each.level_sums, each.cell_sums)]
        separable, self.notes = [], []
        for factor in factors:
            level, cell, note = _separable(factor)
            separable += [level, cell and interactions]
            self.notes += [note] if note else []
        self.active = np.array(separable)

    def shared_sums(self, values: np.ndarray) -> np.ndarray:
        """ZZ'x for each term: the sum over the answers that share an answer's level or cell."""
        pairs = zip(self.sums, self.codes, strict=True)
        return np.column_stack([(sums @ values)[codes] for sums, codes in pairs])

    def named(self, variances: np.ndarray) -> dict[str, float]:
        found = zip(self.terms, variances.tolist(), self.active, strict=True)
        return {term: variance for term, variance, is_active in sorted(found) if is_active}


class Blocks:
    """K = (G⁻¹ + Z'WZ)⁻¹, the covariance of one factor's cell effects given the other's.

    It has one small block for each level: a diagonal plus a matrix of rank one.
    """

    def __init__(self, factor: Factor, variances: np.ndarray, weights: np.ndarray) -> None:
        self.counts = (factor.cell_sums @ weights).reshape(factor.shape)
        self.shrink = 1 / (1 + variances[1] * self.counts)
        level_shrink = 1 / (1 + variances[0] * (self.counts * self.shrink).sum(axis=1))
        self.own, self.shared = variances[1] * self.shrink, variances[0] * level_shrink
        self.log_det = float(-np.log(self.shrink).sum() - np.log(level_shrink).sum())

    def __matmul__(self, columns: np.ndarray) -> np.ndarray:
        cells = columns.reshape(*self.counts.shape, -1)
        along = self.shared[:, None, None] * (self.shrink[:, None, :] @ cells)
        product = self.own[:, :, None] * cells + self.shrink[:, :, None] * along
        return product.reshape(columns.shape)

    def full(self) -> np.ndarray:
        """(levels, conditions, conditions)"""
        outer = self.shared[:, None, None] * self.shrink[:, :, None] * self.shrink[:, None, :]
        return outer + self.own[:, :, None] * np.eye(self.counts.shape[1])

    def traces(self, through: np.ndarray) -> tuple[float, float]:
        """tr(H⁻¹ ∂H) for the factor's two terms, from each level's block of Z'H⁻¹Z.

        `through` has each level's block of CΣC', where Σ is the covariance of the other factor's
        effects and C adds up the weights of the answers that join two cells.
        """
        kept = np.eye(self.counts.shape[1]) - self.full() * self.counts[:, None, :]
        within = self.counts[:, :, None] * kept - kept.transpose(0, 2, 1) @ through @ kept
        return within.sum(), np.einsum("iaa->", within)


def sums_by(codes: np.ndarray, size: int) -> sparse.csr_array:
    """The matrix that adds up values by their code."""
    entries = (np.ones(len(codes)), (codes, np.arange(len(codes))))
    return sparse.csr_array(entries, shape=(size, len(codes)))


def _separable(factor: Factor) -> tuple[bool, bool, str]:
    """Whether the design identifies the factor's term, and its interaction; and if not, why."""
    noun, (levels, conditions) = _NOUNS[factor.name], factor.shape
    cells, answers = len(factor.used_cells), len(factor.level)
    if levels == 1:
        note = Caution(f"There is one {noun}, so the results describe that {noun} alone.")
        return False, False, note
    if cells == conditions:
        raise Untestable(
            f"each condition has a single {noun}, so conditions and {noun}s cannot be told apart"
        )
    if levels == answers:
        return False, False, f"Each {noun} has one answer, so the model needs no {noun} terms."
    if cells == levels:
        return (
            True,
            False,
            f"Each {noun} met one condition, so conditions are compared between {noun}s, and "
            f"the {noun} term includes {noun} × condition.",
        )
    if cells == answers:
        return (
            True,
            False,
            f"No {noun} has two answers in one condition, so the residual includes "
            f"{noun} × condition.",
        )
    return True, True, ""

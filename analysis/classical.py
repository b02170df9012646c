"""The tests that stand beside the mixed model. Each raises Untestable where it cannot be made."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.sandwich_covariance import cov_cluster
from statsmodels.stats.weightstats import CompareMeans, DescrStatsW

from analysis._wording import quoted
from analysis.estimates import Estimate, Untestable

# Means of equal answers can differ in their last bits; that is not variation.
_RELATIVE_NOISE = 1e-9
_NO_VARIATION = "the answers do not vary within either condition"


@dataclass(frozen=True)
class RankTest:
    """`statistic` is R's: W for the rank-sum test, V for the signed-rank test."""

    statistic: float
    p: float


def student(first: pd.Series, second: pd.Series) -> Estimate:
    means = _compared(first, second)
    se, df = means.std_meandiff_pooledvar, len(first) + len(second) - 2
    return Estimate(float(means.d1.mean - means.d2.mean), float(se), df)


def pooled_sd(first: pd.Series, second: pd.Series) -> float:
    return student(first, second).se / (1 / len(first) + 1 / len(second)) ** 0.5


def welch(first: pd.Series, second: pd.Series) -> Estimate:
    means = _compared(first, second)
    if min(len(first), len(second)) < 2:
        raise Untestable("a condition has only one answer")
    se, df = means.std_meandiff_separatevar, means.dof_satt()
    return Estimate(float(means.d1.mean - means.d2.mean), float(se), float(df))


def _compared(first: pd.Series, second: pd.Series) -> CompareMeans:
    if first.empty or second.empty or not (_varies(first) or _varies(second)):
        raise Untestable(_NO_VARIATION)
    return CompareMeans(*(DescrStatsW(group.to_numpy(dtype=float)) for group in (first, second)))


def paired(differences: pd.Series, *, scale: float) -> Estimate:
    """`scale` is the size of the values that were subtracted."""
    if len(differences) < 2:
        raise Untestable("fewer than two items have answers in both conditions")
    if not _varies(differences, scale):
        raise Untestable("every item differs by the same amount")
    return Estimate(float(differences.mean()), float(stats.sem(differences)), len(differences) - 1)


def rank_sum(first: pd.Series, second: pd.Series) -> RankTest:
    if not _varies(pd.concat([first, second])):
        raise Untestable("every answer is the same")
    result = stats.mannwhitneyu(first, second, method="asymptotic")
    return RankTest(float(result.statistic), float(result.pvalue))


def signed_rank(differences: pd.Series) -> RankTest:
    if differences.empty:
        raise Untestable("fewer than two items have answers in both conditions")
    # Rounding keeps tied means tied.
    rounded = differences.round(10).to_numpy()
    nonzero = rounded[rounded != 0]
    if not len(nonzero):
        raise Untestable("no item's mean differs between the conditions")
    positive_ranks = stats.rankdata(np.abs(nonzero))[nonzero > 0].sum()
    p = stats.wilcoxon(nonzero, correction=True, method="asymptotic").pvalue
    return RankTest(float(positive_ranks), float(p))


@dataclass(frozen=True, eq=False)
class ClusteredFit:
    """One coefficient for each condition, with errors clustered by rater and by item.

    `one_way` is from `clustered_covariances`. `unclustered` says why a condition has no such error:
    see `single_clusters`.
    """

    coefficients: Mapping[str, float]
    one_way: np.ndarray
    df: int
    unclustered: Mapping[str, str]

    @property
    def covariance(self) -> np.ndarray:
        """Cameron, Gelbach and Miller's two-way sandwich."""
        by_rater, by_item, by_both = self.one_way
        return by_rater + by_item - by_both

    def difference(self, condition: str, against: str) -> Estimate:
        names = np.array(list(self.coefficients), dtype=object)
        return self.contrast((names == condition) * 1.0 - (names == against))

    def mean(self, condition: str) -> Estimate:
        return self.contrast((np.array(list(self.coefficients), dtype=object) == condition) * 1.0)

    def contrast(self, weights: np.ndarray) -> Estimate:
        for name, weight in zip(self.coefficients, weights, strict=True):
            if weight and name in self.unclustered:
                raise Untestable(self.unclustered[name])
        values = np.array(list(self.coefficients.values()))
        noise = (_RELATIVE_NOISE * np.abs(values).max()) ** 2 + 1e-30
        variance, largest = (
            weights @ self.covariance @ weights,
            max(self.one_way @ weights @ weights),
        )
        if not largest > noise:
            raise Untestable("the answers vary too little for a clustered standard error")
        # The two-way variance is a difference, so with few clusters it can be zero or negative.
        if variance <= _RELATIVE_NOISE * largest:
            variance = largest
        return Estimate(float(weights @ values), float(np.sqrt(variance)), self.df)


def two_way_robust(answers: pd.DataFrame) -> ClusteredFit:
    """Plain means of `value`, as R's vcovCL(lm(...), cluster = ~worker + item, type = "HC1")."""
    condition, names = pd.factorize(answers["condition"])
    values, sizes = answers["value"].to_numpy(dtype=float), np.bincount(condition)
    if len(values) == len(names):
        raise Untestable("each condition has only one answer")
    for factor, noun in (("worker", "rater"), ("item", "item")):
        if answers.groupby(condition)[factor].nunique().max() == 1:
            raise Untestable(f"no condition has more than one {noun}")
    means = np.bincount(condition, values) / sizes
    influence = np.eye(len(names))[condition] * (values - means[condition])[:, None] / sizes
    one_way, df = clustered_covariances(influence, answers)
    small_sample = (len(values) - 1) / (len(values) - len(names))
    coefficients = dict(zip(names, means, strict=True))
    return ClusteredFit(coefficients, small_sample * one_way, df, single_clusters(answers))


def single_clusters(answers: pd.DataFrame) -> dict[str, str]:
    """Conditions with one rater or item, whose residuals cancel and would look like certainty."""
    levels = answers.groupby("condition")[["item", "worker"]].nunique()
    return {
        name: f"{quoted(str(name))} has only one {noun}"
        for factor, noun in (("item", "item"), ("worker", "rater"))
        for name in levels.index[levels[factor] < 2]
    }


def clustered_covariances(influence: np.ndarray, answers: pd.DataFrame) -> tuple[np.ndarray, int]:
    """The sandwiches by rater, by item and by their pairing, stacked, and the degrees of freedom.

    `influence` has a row for each answer: how much it moves each coefficient.
    """
    worker, item = (pd.factorize(answers[factor])[0] for factor in ("worker", "item"))
    fewest = int(min(worker.max(), item.max())) + 1
    if fewest < 2:
        raise Untestable(f"there is only one {'item' if worker.max() else 'rater'}")

    def one_way(cluster: np.ndarray) -> np.ndarray:
        # statsmodels' own correction also counts the coefficients, which R's HC0 does not.
        groups = len(np.unique(cluster))
        meat = cov_cluster((influence, np.eye(influence.shape[1])), cluster, use_correction=False)
        return meat * groups / (groups - 1)

    pairing = worker * (item.max() + 1) + item
    return np.stack([one_way(each) for each in (worker, item, pairing)]), fewest - 1


def _varies(values: pd.Series, scale: float | None = None) -> bool:
    size = values.abs().max() if scale is None else scale
    return bool(values.max() - values.min() > _RELATIVE_NOISE * size)

"""Two-sided t-tests that give None, without a warning, where no test is possible."""

import math

import pandas as pd
from scipy import stats

# Means of equal answers can differ in their last bits; that is not variation.
_RELATIVE_NOISE = 1e-9


def paired_p(differences: pd.Series, *, scale: float) -> float | None:
    """The paired test. `scale` is the size of the values that were subtracted."""
    if len(differences) < 2 or not _varies(differences, scale):
        return None
    return _finite(stats.ttest_1samp(differences, 0).pvalue)


def student_p(first: pd.Series, second: pd.Series) -> float | None:
    """Student's test, with a pooled variance."""
    groups = (first, second)
    if first.empty or second.empty or not any(_varies(g, g.abs().max()) for g in groups):
        return None
    # From summaries, because ttest_ind warns when one group is constant.
    summaries = [(g.mean(), g.std() if len(g) > 1 else 0.0, len(g)) for g in groups]
    return _finite(stats.ttest_ind_from_stats(*summaries[0], *summaries[1]).pvalue)


def _varies(values: pd.Series, scale: float) -> bool:
    return bool(values.max() - values.min() > _RELATIVE_NOISE * max(scale, 1.0))


def _finite(p: float) -> float | None:
    return float(p) if math.isfinite(p) else None

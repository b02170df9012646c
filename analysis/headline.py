"""The default analysis: the full mixed model, or two-way robust errors where it has no fit."""

import pandas as pd

from analysis.classical import ClusteredFit, two_way_robust
from analysis.estimates import Untestable
from analysis.mixed import MixedFit, fit_mixed


def headline_fit(
    answers: pd.DataFrame, *, rough: bool = False
) -> tuple[MixedFit | ClusteredFit, list[str]]:
    """The fit, and what its reader should know. Raises Untestable if neither method has one."""
    try:
        fit = fit_mixed(answers, rough=rough)
    except Untestable as reason:
        if not (answers.groupby("condition")["value"].nunique() > 1).any():
            raise
        try:
            fallback = two_way_robust(answers)
        except Untestable:
            raise reason from None
        return fallback, [f"Two-way robust errors stand in for the mixed model: {reason}."]
    zero = [term for term, variance in fit.variances.items() if not variance]
    if not zero:
        return fit, fit.notes
    terms = ", ".join(zero).replace("worker", "rater").replace(":", " × ")
    return fit, [
        *fit.notes,
        f"The fit is singular: no variance is found for {terms}. That is common where a "
        "variance is small, and the tests are those of the model without it.",
    ]

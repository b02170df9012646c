"""The model behind a headline: the family that was asked for, or the nearest that has a fit."""

import pandas as pd

from analysis.classical import ClusteredFit, two_way_robust
from analysis.estimates import Caution, Untestable
from analysis.mixed import MixedFit, OrdinalFit, fit_mixed, fit_ordinal
from analysis.plan import Family

Fit = MixedFit | OrdinalFit | ClusteredFit


def headline_fit(
    answers: pd.DataFrame, *, family: Family = "linear", rough: bool = False
) -> tuple[Fit, list[str]]:
    """The fit, and what its reader should know. Raises Untestable if no method has one."""
    if family == "linear":
        return _linear_fit(answers, rough)
    try:
        if family == "logistic" and answers["value"].nunique() > 2:
            raise Untestable("the answers take more than two values")
        return logit_fit(answers)
    except Untestable as reason:
        fit, notes = _linear_fit(answers, rough)
        stands_in = Caution(f"The linear model stands in for the {family} one: {reason}.")
        return fit, [stands_in, *notes]


def logit_fit(answers: pd.DataFrame) -> tuple[OrdinalFit, list[str]]:
    fit = fit_ordinal(answers)
    return fit, _notes(fit)


def _linear_fit(answers: pd.DataFrame, rough: bool) -> tuple[Fit, list[str]]:
    try:
        fit = fit_mixed(answers, rough=rough)
    except Untestable as reason:
        if not (answers.groupby("condition")["value"].nunique() > 1).any():
            raise
        try:
            fallback = two_way_robust(answers)
        except Untestable:
            raise reason from None
        return fallback, [Caution(f"Two-way robust errors stand in for the mixed model: {reason}.")]
    return fit, _notes(fit)


def _notes(fit: MixedFit | OrdinalFit) -> list[str]:
    zero = [term for term, variance in fit.variances.items() if not variance]
    if not zero:
        return fit.notes
    terms = ", ".join(zero).replace("worker", "rater").replace(":", " × ")
    return [
        *fit.notes,
        f"The fit is singular: no variance is found for {terms}. That is common where a "
        "variance is small, and the tests are those of the model without it.",
    ]

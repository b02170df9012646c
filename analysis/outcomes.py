"""One outcome, compared between conditions by every test."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import pandas as pd

from analysis import classical
from analysis._wording import listed, quoted
from analysis.agreement import krippendorff_alpha, pairwise_alpha
from analysis.classical import ClusteredFit, RankTest
from analysis.estimates import Caution, Estimate, Untestable, holm
from analysis.headline import Fit, headline_fit, logit_fit
from analysis.mixed import MixedFit, OrdinalFit
from analysis.mixed.ordinal import MOST_POINTS
from analysis.plan import (
    TIE,
    AnalysisPlan,
    Outcome,
    in_groups,
    numbers,
    on_model_scale,
    outcome_answers,
)
from analysis.preference import both_sides, bradley_terry
from analysis.ranking import rank
from analysis.results import LOGIT_METHODS, METHODS, Comparison, OutcomeResult, Summary
from analysis.spans import span_agreement
from analysis.together import within_screens

__all__ = ["METHODS", "Comparison", "OutcomeResult", "add_holm", "analyse_outcome"]

_FEW_LEVELS = 10
_MOST_CHECKED = 100_000


def analyse_outcome(
    answers: pd.DataFrame,
    outcome: Outcome,
    plan: AnalysisPlan,
    *,
    checked: bool = False,
    only_headline: bool = False,
) -> OutcomeResult:
    """Analyse counted answers. What they cannot give is left None, and a note says why.

    `checked` adds the other family's model, where the outcome has one. `only_headline` saves
    the time of the tests that stand beside a mixed model.
    """
    relevant = outcome_answers(answers, outcome)
    rows = relevant.dropna(subset="value").reset_index(drop=True)
    is_preference = outcome.kind == "preference"
    sides = both_sides(rows) if is_preference else rows
    result = OutcomeResult(
        outcome,
        {name: _summary(sides[sides["condition"] == name]) for name in plan.conditions},
        [Comparison(*pair) for pair in plan.pairs],
    )
    if missing := len(relevant) - len(rows):
        what = "a time above zero" if outcome.kind == "seconds" else "a value"
        result.notes.append(f"Left out for lack of {what}: {missing:,} of {len(relevant):,}.")
    if outcome.credited_by and (ties := (numbers(answers, outcome.credited_by) == TIE).sum()):
        result.notes.append(f"Left out because neither side was chosen: {ties:,} ties.")
    if rows.empty:
        result.notes.append(Caution("No answers bear on this outcome yet."))
        return result
    if empty := [quoted(plan.conditions[c]) for c, each in result.summaries.items() if not each.n]:
        result.notes.append(
            Caution(f"There are no answers for {listed(empty)}, so no comparison with it.")
        )

    tested = in_groups(rows, plan.item_groups)
    scaled = on_model_scale(tested, outcome)
    is_discrete = outcome.kind in ("rating", "rate")
    if is_preference:
        fit = _add_headline(result, tested, bradley_terry)
        result.ranking = rank(tested, fit if isinstance(fit, ClusteredFit) else None)
    elif outcome.together:
        _add_headline(result, tested, within_screens)
    else:
        family = plan.family if is_discrete else "linear"
        _add_headline(result, scaled, partial(headline_fit, family=family))
        if only_headline:
            return result
        _add_other_tests(result, scaled)
        for each in result.testable:
            with suppress(Untestable):
                each.p_ttest = classical.student(*(g["value"] for g in _groups(rows, each))).p
    add_holm(result)
    if checked and is_discrete:
        result.check = _check(result, tested, plan)
    # In a preference study, raters of one pair are spread over the conditions that they chose.
    if outcome.kind != "seconds" and not outcome.credited_by:
        try:
            result.alpha = (pairwise_alpha if is_preference else krippendorff_alpha)(rows)
        except Untestable as reason:
            result.notes.append(f"Agreement cannot be measured: {reason}.")
    if outcome.spans:
        try:
            result.span_agreement = span_agreement(rows, outcome.spans)
            result.notes.append(result.span_agreement.sentence)
        except Untestable as reason:
            result.notes.append(f"Agreement on where the spans lie cannot be measured: {reason}.")
    result.notes = list(dict.fromkeys(result.notes))
    return result


def _check(result: OutcomeResult, rows: pd.DataFrame, plan: AnalysisPlan) -> OutcomeResult | None:
    model: Callable[[pd.DataFrame], tuple[Fit, list[str]]] = headline_fit
    if result.method not in LOGIT_METHODS:
        has_logit = rows["value"].nunique() <= MOST_POINTS and len(rows) <= _MOST_CHECKED
        if plan.family != "linear" or result.method != "full_mixed" or not has_logit:
            return None
        model = logit_fit
    if not result.testable:
        return None
    summaries = {name: replace(each, modelled=None) for name, each in result.summaries.items()}
    check = OutcomeResult(result.outcome, summaries, [Comparison(*pair) for pair in plan.pairs])
    _add_headline(check, rows, model)
    add_holm(check)
    check.notes = [note for note in check.notes if note not in result.notes]
    return check


def add_holm(result: OutcomeResult) -> None:
    for method in METHODS:
        made = [each for each in result.comparisons if method in each.tests]
        for each, p in zip(made, holm([each.tests[method].p for each in made]), strict=True):
            each.p_holm[method] = p
            if method == result.method:
                each.headline_holm = p


def _summary(rows: pd.DataFrame) -> Summary:
    values = rows["value"]
    if values.empty:
        return Summary(0, 0)
    sd = float(values.std()) if len(values) > 1 else None
    raters = rows["worker"].nunique()
    return Summary(len(values), raters, float(values.mean()), sd, float(values.median()))


def _groups(rows: pd.DataFrame, comparison: Comparison) -> list[pd.DataFrame]:
    return [rows[rows["condition"] == name] for name in (comparison.condition, comparison.against)]


def _add_headline(
    result: OutcomeResult,
    rows: pd.DataFrame,
    model: Callable[[pd.DataFrame], tuple[Fit, list[str]]],
) -> Fit | None:
    try:
        fit, notes = model(rows)
    except Untestable as refusal:
        reason = str(refusal)
        said = rows["value"].unique()
        if len(said) == 1 and said[0] in result.outcome.labels:
            reason = f"everyone said {result.outcome.labels[said[0]]}"
        result.notes.append(Caution(f"No model can be fitted: {reason}."))
        return None
    result.method = _method(fit, result.outcome)
    result.variances = {} if isinstance(fit, ClusteredFit) else fit.variances
    result.notes += [*notes, *map(Caution, _few_levels(rows, result.outcome))]
    for name, summary in result.summaries.items():
        with suppress(Untestable):
            summary.modelled = fit.mean(name) if summary.n else None
    for each in result.testable:
        try:
            each.headline = each.tests[result.method] = fit.difference(each.condition, each.against)
            if isinstance(fit, OrdinalFit):
                each.in_units = fit.difference_in_units(each.condition, each.against)
            if result.variances:
                each.sd = sum(result.variances.values()) ** 0.5
            elif result.method in ("cluster_robust", "within_screens"):
                each.sd = classical.pooled_sd(*(group["value"] for group in _groups(rows, each)))
        except Untestable as reason:
            result.notes.append(Caution(f"Some comparisons have no test: {reason}."))
    return fit


def _method(fit: Fit, outcome: Outcome) -> str:
    if isinstance(fit, OrdinalFit):
        return "logistic_mixed" if len(fit.points) == 2 else "ordinal_mixed"
    if isinstance(fit, MixedFit):
        return "full_mixed"
    if outcome.kind == "preference":
        return "bradley_terry"
    return "within_screens" if outcome.together else "cluster_robust"


def _few_levels(rows: pd.DataFrame, outcome: Outcome) -> Iterator[str]:
    shown = both_sides(rows) if outcome.kind == "preference" else rows
    for factor, noun in (("worker", "rater"), ("item", "item")):
        fewest = shown.groupby("condition")[factor].nunique().min()
        if 1 < (levels := rows[factor].nunique()) < _FEW_LEVELS:
            yield f"With only {levels} {noun}s, intervals and p values are rough."
        elif fewest < _FEW_LEVELS <= levels:
            yield (
                f"A condition has only {fewest} {noun}{'s' * int(fewest > 1)}, so its intervals "
                "and p values are rough."
            )


def _add_other_tests(result: OutcomeResult, rows: pd.DataFrame) -> None:
    robust = cache(lambda: classical.two_way_robust(rows))
    gaps: dict[str, dict[str, None]] = {}
    for each in result.testable:
        for method, test in _other_tests(rows, each, robust).items():
            try:
                each.tests[method] = test()
            except Untestable as reason:
                gaps.setdefault(str(reason), {})[METHODS[method]] = None
    # Where nothing varies, the headline's note has said so already.
    if rows["value"].nunique() > 1:
        result.notes += [f"Missing tests ({'; '.join(m)}): {why}." for why, m in gaps.items()]


def _other_tests(
    rows: pd.DataFrame, comparison: Comparison, robust: Callable[[], ClusteredFit]
) -> dict[str, Callable[[], Estimate | RankTest]]:
    groups = _groups(rows, comparison)
    first, second = (group["value"] for group in groups)
    own, other = (group.groupby("item")["value"].mean() for group in groups)
    differences = (own - other).dropna()
    return {
        "cluster_robust": lambda: robust().difference(comparison.condition, comparison.against),
        "paired_item_means": lambda: classical.paired(differences, scale=first.abs().max()),
        "wilcoxon_signed_rank": lambda: classical.signed_rank(differences),
        "student": lambda: classical.student(first, second),
        "welch": lambda: classical.welch(first, second),
        "wilcoxon_rank_sum": lambda: classical.rank_sum(first, second),
    }

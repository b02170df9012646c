"""One outcome, compared between conditions by every test."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

import pandas as pd

from analysis import classical
from analysis._wording import listed, quoted
from analysis.agreement import krippendorff_alpha, pairwise_alpha
from analysis.classical import ClusteredFit, RankTest
from analysis.estimates import Estimate, Untestable, holm
from analysis.headline import headline_fit
from analysis.mixed import MixedFit
from analysis.plan import TIE, Outcome, Plan, numbers, on_model_scale, outcome_answers
from analysis.preference import bradley_terry

METHODS = {
    "full_mixed": "Full mixed model",
    "bradley_terry": "Bradley-Terry",
    "cluster_robust": "Two-way robust",
    "paired_item_means": "Paired t, item means",
    "wilcoxon_signed_rank": "Wilcoxon, item means",
    "student": "Student's t, answers",
    "welch": "Welch's t, answers",
    "wilcoxon_rank_sum": "Wilcoxon, answers",
}
_FEW_LEVELS = 10


@dataclass
class Summary:
    """Plain figures in the outcome's own units, and the model's mean or score on its scale."""

    n: int
    raters: int
    mean: float | None = None
    sd: float | None = None
    median: float | None = None
    modelled: Estimate | None = None


@dataclass
class Comparison:
    """`tests` and `p_holm` are by method. `sd` is what the effect size divides by."""

    condition: str
    against: str
    headline: Estimate | None = None
    headline_holm: float | None = None
    sd: float | None = None
    p_ttest: float | None = None
    tests: dict[str, Estimate | RankTest] = field(default_factory=dict)
    p_holm: dict[str, float | None] = field(default_factory=dict)

    @property
    def effect_size(self) -> float | None:
        return self.headline.estimate / self.sd if self.headline and self.sd else None


@dataclass
class OutcomeResult:
    """`method` is the headline's, or None if nothing could be tested. `notes` explain each gap."""

    outcome: Outcome
    summaries: dict[str, Summary]
    comparisons: list[Comparison]
    method: str | None = None
    variances: dict[str, float] = field(default_factory=dict)
    alpha: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def analyse_outcome(answers: pd.DataFrame, outcome: Outcome, plan: Plan) -> OutcomeResult:
    """Analyse counted answers. What they cannot give is left None, and a note says why."""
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
        result.notes.append("No answers bear on this outcome yet.")
        return result
    if empty := [quoted(plan.conditions[c]) for c, each in result.summaries.items() if not each.n]:
        result.notes.append(f"There are no answers for {listed(empty)}, so no comparison with it.")

    scaled = on_model_scale(rows, outcome)
    testable = [
        each
        for each in result.comparisons
        if result.summaries[each.condition].n and result.summaries[each.against].n
    ]
    _add_headline(result, scaled, testable)
    if not is_preference:
        _add_other_tests(result, scaled, testable)
        for each in testable:
            with suppress(Untestable):
                each.p_ttest = classical.student(*(g["value"] for g in _groups(rows, each))).p
    for method in METHODS:
        made = [each for each in testable if method in each.tests]
        for each, p in zip(made, holm([each.tests[method].p for each in made]), strict=True):
            each.p_holm[method] = p
            if method == result.method:
                each.headline_holm = p
    # In a preference study, raters of one pair are spread over the conditions that they chose.
    if outcome.kind != "seconds" and not outcome.credited_by:
        try:
            result.alpha = (pairwise_alpha if is_preference else krippendorff_alpha)(rows)
        except Untestable as reason:
            result.notes.append(f"Agreement cannot be measured: {reason}.")
    result.notes = list(dict.fromkeys(result.notes))
    return result


def both_sides(choices: pd.DataFrame) -> pd.DataFrame:
    """Each choice twice: a win for one condition, and a loss for the other."""
    mirrored = choices.assign(condition=choices["other"], value=1 - choices["value"])
    return pd.concat([choices, mirrored], ignore_index=True)


def _summary(rows: pd.DataFrame) -> Summary:
    values = rows["value"]
    if values.empty:
        return Summary(0, 0)
    sd = float(values.std()) if len(values) > 1 else None
    raters = rows["worker"].nunique()
    return Summary(len(values), raters, float(values.mean()), sd, float(values.median()))


def _groups(rows: pd.DataFrame, comparison: Comparison) -> list[pd.DataFrame]:
    return [rows[rows["condition"] == name] for name in (comparison.condition, comparison.against)]


def _add_headline(result: OutcomeResult, rows: pd.DataFrame, testable: list[Comparison]) -> None:
    fit: MixedFit | ClusteredFit
    try:
        if result.outcome.kind == "preference":
            fit, notes = bradley_terry(rows)
            result.method = "bradley_terry"
        else:
            fit, notes = headline_fit(rows)
            result.method = "full_mixed" if isinstance(fit, MixedFit) else "cluster_robust"
        result.notes += notes
    except Untestable as refusal:
        reason = str(refusal)
        said = rows["value"].unique()
        if len(said) == 1 and said[0] in result.outcome.labels:
            reason = f"everyone said {result.outcome.labels[said[0]]}"
        result.notes.append(f"No model can be fitted: {reason}.")
        return
    if isinstance(fit, MixedFit):
        result.variances = fit.variances
    shown = both_sides(rows) if result.outcome.kind == "preference" else rows
    for factor, noun in (("worker", "rater"), ("item", "item")):
        fewest = shown.groupby("condition")[factor].nunique().min()
        if 1 < (levels := rows[factor].nunique()) < _FEW_LEVELS:
            result.notes.append(f"With only {levels} {noun}s, intervals and p values are rough.")
        elif fewest < _FEW_LEVELS <= levels:
            result.notes.append(
                f"A condition has only {fewest} {noun}{'s' * int(fewest > 1)}, so its intervals "
                "and p values are rough."
            )
    for name, summary in result.summaries.items():
        with suppress(Untestable):
            summary.modelled = fit.mean(name) if summary.n else None
    for each in testable:
        try:
            each.headline = each.tests[result.method] = fit.difference(each.condition, each.against)
            if result.variances:
                each.sd = sum(result.variances.values()) ** 0.5
            elif result.method == "cluster_robust":
                each.sd = classical.pooled_sd(*(group["value"] for group in _groups(rows, each)))
        except Untestable as reason:
            result.notes.append(f"Some comparisons have no test: {reason}.")


def _add_other_tests(result: OutcomeResult, rows: pd.DataFrame, testable: list[Comparison]) -> None:
    robust = cache(lambda: classical.two_way_robust(rows))
    gaps: dict[str, dict[str, None]] = {}
    for each in testable:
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

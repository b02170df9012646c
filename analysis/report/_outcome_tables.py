"""The tables of one outcome: its means, its headline test, and every other test."""

import math
import re
from collections.abc import Sequence

from analysis.classical import RankTest
from analysis.estimates import Estimate
from analysis.plan import AnalysisPlan, Outcome
from analysis.report.document import Cell, Number, Table, count, figure, p_value, unitless
from analysis.results import LOGIT_METHODS, METHODS, Comparison, OutcomeResult

INTERVAL = ["95% from", "95% to"]


def outcome_key(number: int, outcome: Outcome) -> str:
    """Users name outcomes, and a key names files, sheets and LaTeX labels."""
    slug = re.sub("[^a-z0-9]+", "-", outcome.name.lower())[:18].strip("-")
    return f"{number + 1}-{slug or 'outcome'}"


def effect_name(outcome: Outcome) -> str:
    return {"seconds": "Ratio", "preference": "Log odds"}.get(outcome.kind, "Difference")


def is_trace(test: Estimate) -> bool:
    """Between equal means a solver leaves a trace, which must not print as a tiny difference."""
    return abs(test.estimate) <= 1e-7 * test.se


def effect(test: Estimate, outcome: Outcome) -> tuple[float, float, float]:
    """The estimate and its interval; for seconds, as ratios."""
    values = (0.0 if is_trace(test) else test.estimate, *test.interval())
    if outcome.kind == "seconds":
        estimate, low, high = (math.exp(min(value, 700)) for value in values)
        return estimate, low, high
    return values


def in_units(comparison: Comparison) -> Estimate | None:
    """The headline's difference in the outcome's own units, or log seconds or log odds."""
    return comparison.in_units or comparison.headline


def effect_cells(test: Estimate | RankTest | None, outcome: Outcome) -> list[Number]:
    values = effect(test, outcome) if isinstance(test, Estimate) else (None, None, None)
    return [figure(value) for value in values]


def worded_scale(outcome: Outcome) -> str:
    """Such as "from 1 (Murky) to 5 (Clear)". Empty if neither end has words."""
    ends = [end for end in (outcome.low, outcome.high) if end is not None]
    if len(ends) < 2 or not any(end in outcome.labels for end in ends):
        return ""
    low, high = (
        f"{end:g} ({outcome.labels[end]})" if end in outcome.labels else f"{end:g}" for end in ends
    )
    return f"from {low} to {high}"


def pair_name(comparison: Comparison, plan: AnalysisPlan) -> str:
    title = plan.conditions[comparison.condition]
    return f"{title} vs {plan.conditions[comparison.against]}" if plan.all_pairs else title


def means_table(result: OutcomeResult, plan: AnalysisPlan, key: str) -> Table:
    kind = "rating" if result.outcome.kind == "number" else result.outcome.kind
    header = {
        "rating": ["Mean", "SD", "Model mean"],
        "rate": ["Rate", "Model rate"],
        "seconds": ["Mean", "Median", "Geometric mean"],
        "preference": ["Share chosen", "Score"],
    }[kind]
    rows: list[list[Cell]] = []
    for name, each in result.summaries.items():
        spread = {"rating": [figure(each.sd)], "seconds": [figure(each.median)]}.get(kind, [])
        modelled = effect_cells(each.modelled, result.outcome)
        counts = [count(each.n), count(each.raters)]
        rows.append([plan.conditions[name], *counts, figure(each.mean), *spread, *modelled])
    title = result.outcome.title + (", in seconds" if kind == "seconds" else "")
    ends = [end for s in result.summaries.values() if s.modelled for end in s.modelled.interval()]
    notes = [f"The scale runs {span}."] if (span := worded_scale(result.outcome)) else []
    if kind == "preference":
        notes = ["Scores are Bradley-Terry log strengths, which sum to zero."]
    elif kind == "rate" and not all(0 <= end <= 1 for end in ends):
        notes = ["Intervals are symmetric, so near 0 or 1 they can pass the end of the scale."]
    header = ["Condition", "Answers", "Raters", *header, *INTERVAL]
    return Table(f"{key}-means", f"{title}: by condition", header, rows, notes)


def headline_table(result: OutcomeResult, plan: AnalysisPlan, key: str) -> Table:
    outcome = result.outcome
    is_logit = result.method in LOGIT_METHODS
    first = "Log odds" if is_logit else effect_name(outcome)
    header = ["Condition", first, *INTERVAL, "SE", "df", "p", "p Holm"]
    if is_logit:
        header += ["Difference", "Difference from", "Difference to"]
    elif outcome.kind != "preference":
        header += ["d", "p robust"]
    rows: list[list[Cell]] = []
    for each in result.comparisons:
        test, robust = each.headline, each.tests.get("cluster_robust")
        row: list[Cell] = [
            pair_name(each, plan),
            *effect_cells(test, outcome),
            figure(test.se if test else None),
            figure(test.df if test else None, 0),
            p_value(test.p if test else None),
            p_value(each.headline_holm, decides=True),
        ]
        if is_logit:
            row += effect_cells(each.in_units, outcome)
        row += [unitless(each.effect_size), p_value(robust.p if robust else None)]
        rows.append(row[: len(header)])
    against = "all pairs" if plan.all_pairs else f"against {plan.conditions[plan.baseline]}"
    method = METHODS[result.method] if result.method else "No test"
    notes = list(result.notes)
    if outcome.kind == "seconds":
        notes.insert(0, "Time is modelled as log seconds. SE and d are on that scale.")
    elif is_logit:
        units = "shares" if outcome.kind == "rate" else "points"
        notes.insert(0, f"The difference is in {units}, averaged over raters and items.")
    return Table(f"{key}-effects", f"{outcome.title}: {against} ({method})", header, rows, notes)


def check_table(result: OutcomeResult, check: OutcomeResult, plan: AnalysisPlan, key: str) -> Table:
    """The headline beside the other family's, in the same units."""
    rows: list[list[Cell]] = [
        [
            pair_name(each, plan),
            METHODS[model.method],
            figure(each.headline.estimate if each.in_units and each.headline else None),
            *effect_cells(in_units(each), result.outcome),
            p_value(each.headline_holm, decides=True),
        ]
        for pair in zip(result.comparisons, check.comparisons, strict=True)
        for model, each in zip((result, check), pair, strict=True)
        if model.method
    ]
    header = ["Condition", "Model", "Log odds", "Difference", *INTERVAL, "p Holm"]
    note = "The second model is only a check. Report the first, whatever the check finds."
    title = f"{result.outcome.title}: checked by another model"
    return Table(f"{key}-check", title, header, rows, [note, *check.notes])


def all_tests_table(result: OutcomeResult, plan: AnalysisPlan, key: str) -> Table:
    rows: list[list[Cell]] = [
        [
            pair_name(each, plan),
            title,
            *effect_cells(in_units(each) if method == result.method else test, result.outcome),
            unitless(test.t) if isinstance(test, Estimate) else figure(test.statistic, 1),
            p_value(test.p),
            p_value(each.p_holm[method]),
        ]
        for each in result.comparisons
        for method, title in METHODS.items()
        if (test := each.tests.get(method))
    ]
    header = ["Condition", "Test", effect_name(result.outcome), *INTERVAL, "Statistic", "p"]
    note = (
        "The t-tests and Wilcoxon tests ignore that one rater gives many answers, and can find "
        "effects that are not there. The statistic is t, or Wilcoxon's V or W."
    )
    title = f"{result.outcome.title}: every test"
    return Table(f"{key}-tests", title, [*header, "p Holm"], rows, [note], detail=True)


def equivalence_table(result: OutcomeResult, plan: AnalysisPlan, margin: float) -> Table:
    rows: list[list[Cell]] = [
        [
            pair_name(each, plan),
            *(figure(value) for value in (test.estimate, *test.interval(0.9))),
            p_value(test.equivalence_p(margin), decides=True),
            "Equivalent" if test.equivalence_p(margin) < 0.05 else "Not shown",
        ]
        for each in result.comparisons
        if (test := each.equivalence)
    ]
    unit = {"seconds": " log seconds", "preference": " log odds"}.get(result.outcome.kind, "")
    return Table(
        "equivalence",
        f"{result.outcome.title}: equivalence within ±{margin:g}{unit}",
        ["Condition", "Difference", "90% from", "90% to", "p", "Verdict"],
        rows,
        ["Two one-sided tests, unadjusted: equivalent if the 90% interval is inside the margin."],
    )


def variants_table(
    key: str,
    title: str,
    variants: Sequence[tuple[str, OutcomeResult]],
    plan: AnalysisPlan,
    note: str,
) -> Table:
    """The same outcomes over different sets of answers, each set with its label."""
    rows: list[list[Cell]] = [
        [
            result.outcome.title + (" (ratio)" if result.outcome.kind == "seconds" else ""),
            label,
            pair_name(each, plan),
            count(result.summaries[each.condition].n),
            *effect_cells(in_units(each), result.outcome),
            p_value(each.headline_holm, decides=True),
        ]
        for label, result in variants
        for each in result.comparisons
    ]
    header = ["Outcome", "Counting", "Condition", "Answers", "Effect", *INTERVAL, "p Holm"]
    return Table(key, title, header, rows, [note])

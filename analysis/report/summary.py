"""The top of a report: the verdict on the main outcome, its plot, and its means."""

from collections.abc import Iterator, Sequence

from analysis.estimates import Estimate
from analysis.findings import Findings
from analysis.plan import AnalysisPlan, Outcome
from analysis.report import _outcome_tables as tables
from analysis.report import charts
from analysis.report._ranking_table import ranking_table
from analysis.report.document import Block, Chart, Notice, Table, Verdict, figure
from analysis.report.record import Record
from analysis.report.verdict import verdict
from analysis.report.waves import how_it_ended
from analysis.results import OutcomeResult

_EFFECT_UNITS = {"seconds": " (ratio)", "preference": " (log odds)"}
_MEAN_TITLES = {"seconds": "Geometric mean, in seconds", "preference": "Score", "rate": "Rate"}


def summary(findings: Findings, record: Record, with_charts: bool) -> Iterator[Block]:
    plan, notes = findings.plan, list(map(Notice, record.notes))
    if not findings.answers:
        yield "There are no answers to count yet. A person's answers count once they finish."
        yield from notes
        return
    main = findings.outcomes[0]
    sentence, rest = verdict(main, plan)
    if record.deviations is None:
        # A file's notes name values and rows that may have decided the result.
        yield from [*notes, Verdict(sentence)]
        notes = []
    else:
        yield Verdict(sentence)
    yield from filter(None, [rest])
    if plan.waves:
        yield how_it_ended(plan.waves)
    if record.deviations:
        yield Notice("The study departed from its plan: see “Plan and deviations”.")
    if with_charts and any(each.headline for each in main.comparisons):
        yield _main_chart(main, plan)
    yield leading_table(main, plan, tables.outcome_key(0, main.outcome))
    yield (
        f"{counted(findings.answers, 'answer')} from {counted(findings.raters, 'rater')} on "
        f"{counted(findings.items, 'item')}. The busiest rater gave "
        f"{figure(100 * (findings.busiest_share or 0), 1)}% of them."
    )
    yield from notes


def leading_table(result: OutcomeResult, plan: AnalysisPlan, key: str) -> Table:
    if result.ranking:
        return ranking_table(result.ranking, result.outcome, plan, key)
    return tables.means_table(result, plan, key)


def every_effect(findings: Findings) -> Iterator[Chart]:
    """Nothing, where the main outcome's plot has shown them all."""
    plan = findings.plan
    tested = [r for r in findings.outcomes if any(each.headline for each in r.comparisons)]
    if not tested or (len(findings.outcomes) == 1 and not plan.all_pairs):
        return
    labels = [tables.pair_name(each, plan) for each in tested[0].comparisons]
    panels = [
        _effects(each.outcome.title, each.outcome, list(map(tables.in_units, each.comparisons)))
        for each in tested
    ]
    against = "" if plan.all_pairs else f" against {plan.conditions[plan.baseline]}"
    caption = f"Effects{against}, with 95% intervals. The dashed line is no difference."
    yield Chart("effects", caption, charts.interval_plot(labels, panels))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _main_chart(result: OutcomeResult, plan: AnalysisPlan) -> Chart:
    outcome = result.outcome
    names = [row.condition for row in result.ranking.rows] if result.ranking else plan.conditions
    means = _intervals([result.summaries[name].modelled for name in names], outcome)
    for at, row in enumerate(result.ranking.rows if result.ranking else []):
        if row.score is not None and not means[at]:  # A score without an interval is still drawn.
            means[at] = (row.score, row.score, row.score)
    panels = [charts.Panel(_MEAN_TITLES.get(outcome.kind, "Mean"), None, means)]
    caption = f"{outcome.title}, from the model, with 95% intervals."
    if plan.all_pairs:
        caption += " Two of them can overlap even when the difference is clear."
    else:
        against = {each.condition: tables.in_units(each) for each in result.comparisons}
        panels.append(_effects("Against the baseline", outcome, list(map(against.get, names))))
        caption += (
            f" The baseline is {plan.conditions[plan.baseline]}. Judge a difference on the right: "
            "intervals on the left can overlap even when it is clear."
        )
    labels = [plan.conditions[name] for name in names]
    return Chart("main", caption, charts.interval_plot(labels, panels))


def _effects(title: str, outcome: Outcome, tests: Sequence[Estimate | None]) -> charts.Panel:
    title += _EFFECT_UNITS.get(outcome.kind, "")
    return charts.Panel(title, float(outcome.kind == "seconds"), _intervals(tests, outcome))


def _intervals(
    tests: Sequence[Estimate | None], outcome: Outcome
) -> list[tuple[float, float, float] | None]:
    return [tables.effect(test, outcome) if test else None for test in tests]

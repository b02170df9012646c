"""From findings and a study's record to the sections of its report."""

from collections.abc import Iterator

from analysis.findings import SHORTEST_SECONDS, Findings
from analysis.report import _other_tables as other
from analysis.report import _outcome_tables as tables
from analysis.report import charts
from analysis.report._design_tables import factor_tables, team_table
from analysis.report.document import Block, Chart, Document, Notice, Section, Table, count
from analysis.report.judges import judges_section
from analysis.report.methods import analysis_paragraph
from analysis.report.record import Record
from analysis.report.summary import every_effect, leading_table, summary
from analysis.report.waves import waves_section


def build_report(findings: Findings, record: Record, *, with_charts: bool = True) -> Document:
    """Tables without rows, and sections without anything, are left out."""
    plan, judging = findings.plan, findings.judging
    judges: list[Block] = [*judges_section(judging, plan)] if judging else []
    if not findings.outcomes:  # The answers are labels, on which only judges are compared.
        section = Section("Judges", [*map(Notice, record.notes), *filter(_has_content, judges)])
        return Document(record.title, [section], plan.simulated)
    parts: list[tuple[str, list[Block]]] = [("Result", [*summary(findings, record, with_charts)])]
    if findings.answers:
        parts += [
            (
                result.outcome.title + (" (main outcome)" if _is_planned(number, record) else ""),
                [*_outcome(findings, number, with_charts)],
            )
            for number, result in enumerate(findings.outcomes)
        ]
        overview: list[tuple[str, list[Block]]] = []
        overview.append(("Waves", [*waves_section(plan)]))
        if with_charts:
            overview.append(("Every comparison at a glance", [*every_effect(findings)]))
        overview.append(("Factors", [*factor_tables(findings.factors)]))
        overview.append(("Team accuracy", [team_table(findings.teams, plan)]))
        if findings.table8:
            lead = "A reproduction of the KW-ATTN paper's table. It assumes independent answers."
            overview.append(("The paper's table", [lead, other.paper_table(findings.table8)]))
        parts[2:2] = overview
        accuracy: list[Block] = [
            other.detection_table(findings.detection, plan),
            other.confidence_table(findings.confidence, plan),
        ]
        parts.append(("Right and wrong answers", accuracy))
    if record.faithfulness:
        parts.append(("Faithfulness", [other.faithfulness_table(record.faithfulness, findings)]))
    parts += [
        ("Plan and deviations", [*_plan(findings, record)]),
        ("Raters", [*_raters(findings, record)]),
        (
            "Breakdowns",
            [other.breakdown_table(*each, plan) for each in findings.breakdowns.items()],
        ),
        ("Methods", [*filter(None, [record.methods]), analysis_paragraph(plan)]),
    ]
    sections = [
        Section(title, kept)
        for title, blocks in [("Judges", judges), *parts]
        if (kept := list(filter(_has_content, blocks)))
    ]
    return Document(record.title, sections, plan.simulated)


def _has_content(block: Block) -> bool:
    return not isinstance(block, Table) or bool(block.rows)


def _is_planned(number: int, record: Record) -> bool:
    return number == 0 and record.deviations is not None


def _outcome(findings: Findings, number: int, with_charts: bool) -> Iterator[Block]:
    plan, result = findings.plan, findings.outcomes[number]
    name = result.outcome.name
    key = tables.outcome_key(number, result.outcome)
    if result.outcome.meaning:
        yield result.outcome.meaning
    if result.outcome.credited_by:
        yield "Each trial is credited to the side that was chosen in it."
    if number:  # The main outcome's is under the verdict.
        yield leading_table(result, plan, key)
    if result.ranking:
        yield tables.means_table(result, plan, key)
    yield tables.headline_table(result, plan, key)
    if result.check:
        yield tables.check_table(result, result.check, plan, key)
    if number == 0 and plan.equivalence_margin:
        yield tables.equivalence_table(result, plan, plan.equivalence_margin)
    if with_charts and (counts := findings.distributions.get(name)):
        bars = [(title, counts[each]) for each, title in plan.conditions.items() if each in counts]
        scale = ", ".join(filter(None, ["the scale", tables.worded_scale(result.outcome)]))
        caption = f"{result.outcome.title}: the share of answers at each point of {scale}."
        yield Chart(f"{key}-distribution", caption, charts.distribution_plot(bars))
    if name == "time" and findings.attentive_time:
        yield tables.variants_table(
            "time-sensitivity",
            "Time, without doubtful measurements",
            [("The rest", findings.attentive_time)],
            plan,
            f"Leaves out answers under {SHORTEST_SECONDS} second, or with the tab hidden.",
        )
    if result.outcome.kind != "preference":
        yield tables.all_tests_table(result, plan, key)


def _plan(findings: Findings, record: Record) -> Iterator[Block]:
    if record.deviations is None:
        return
    yield Table("plan", "Fixed at launch", ["What", "Plan"], [[*row] for row in record.plan])
    yield Table("deviations", "Deviations", ["What happened"], [[d] for d in record.deviations])
    if not record.deviations:
        yield "There were no deviations from the plan."
    if not findings.with_excluded:
        yield "No answers were excluded, so the results are the same with and without exclusions."
    variants = [
        variant
        for kept, everyone in zip(findings.outcomes, findings.with_excluded, strict=False)
        for variant in (("Included", kept), ("Excluded too", everyone))
    ]
    note = "“Excluded too” adds the answers of excluded people to those of their replacements."
    title = "With and without exclusions"
    yield tables.variants_table("exclusions", title, variants, findings.plan, note)


def _raters(findings: Findings, record: Record) -> Iterator[Block]:
    flow = [(step, count(people)) for step, people in record.flow]
    yield Table("flow", "Participant flow", ["Step", "People"], [[*row] for row in flow])
    yield Table("pay", "Time and pay", ["What", "Amount"], [[*row] for row in record.pay])
    yield other.agreement_table(findings)
    yield other.variances_table(findings)

"""From findings and a study's record to the sections of its report."""

import re
from collections.abc import Iterator

from analysis._wording import p_text
from analysis.findings import SHORTEST_SECONDS, Findings
from analysis.outcomes import OutcomeResult
from analysis.plan import Plan
from analysis.report import _other_tables as other
from analysis.report import _outcome_tables as tables
from analysis.report import charts
from analysis.report.document import Chart, Document, Section, Table, count, figure
from analysis.report.record import Record

Block = str | Table | Chart


def build_report(findings: Findings, record: Record, *, with_charts: bool = True) -> Document:
    """Tables without rows, and sections without anything, are left out."""
    plan = findings.plan
    parts: list[tuple[str, list[Block]]] = [("Summary", [*_summary(findings, record, with_charts)])]
    if findings.answers:
        if findings.table8:
            lead = "A reproduction of the KW-ATTN paper's table. It assumes independent answers."
            parts.append(("The paper's table", [lead, other.paper_table(findings.table8)]))
        parts += [
            (
                result.outcome.title + (" (main outcome)" if _is_planned(number, record) else ""),
                [*_outcome(findings, number, with_charts)],
            )
            for number, result in enumerate(findings.outcomes)
        ]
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
        for title, blocks in parts
        if (kept := [block for block in blocks if not isinstance(block, Table) or block.rows])
    ]
    return Document(record.title, sections, plan.simulated)


def analysis_paragraph(plan: Plan) -> str:
    pairs = "between all pairs" if plan.all_pairs else f"with {plan.conditions[plan.baseline]}"
    sentences = []
    if plan.pairwise:
        sentences.append(
            "Choices are modelled by Bradley-Terry scores, with errors clustered by rater and by "
            "item. A trial's ratings and time are credited to the explanation that was chosen."
        )
    sentences.append(
        f"{'Each of those' if sentences else 'Each outcome'} is analysed by a linear mixed model, "
        "fitted by REML, with condition as a fixed effect and random intercepts for rater, item, "
        "and each one's interaction with condition, wherever the design separates them. Degrees "
        "of freedom are Satterthwaite's. Errors clustered by rater and by item are given as a "
        "check (p robust), and stand in if the model cannot be fitted."
    )
    if any(outcome.kind == "seconds" for outcome in plan.outcomes):
        sentences.append("Time is modelled as log seconds, and its effects are ratios.")
    sentences.append(
        f"Comparisons {pairs} are two-sided at 5%, and Holm's method adjusts their p values "
        "within each outcome. Intervals are 95% and unadjusted. The effect size d divides a "
        "difference by the root of the summed variances."
    )
    return " ".join(sentences)


def _is_planned(number: int, record: Record) -> bool:
    return number == 0 and record.deviations is not None


def _summary(findings: Findings, record: Record, with_charts: bool) -> Iterator[Block]:
    plan = findings.plan
    if not findings.answers:
        yield "There are no answers to count yet. A person's answers count once they finish."
        yield from record.notes
        return
    yield (
        f"{_counted(findings.answers, 'answer')} from {_counted(findings.raters, 'rater')} on "
        f"{_counted(findings.items, 'item')}. The busiest rater gave "
        f"{figure(100 * (findings.busiest_share or 0), 1)}% of them."
    )
    yield _verdict(findings.outcomes[0], plan)
    yield from record.notes
    if record.deviations:
        yield "The study departed from its plan: see “Plan and deviations”."
    tested = [r for r in findings.outcomes if any(each.headline for each in r.comparisons)]
    if with_charts and tested:
        labels = [tables.pair_name(each, plan) for each in tested[0].comparisons]
        against = "" if plan.all_pairs else f" against {plan.conditions[plan.baseline]}"
        caption = f"Effects{against}, with 95% intervals. The dashed line is no difference."
        yield Chart("effects", caption, charts.interval_plot(labels, list(map(_panel, tested))))


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _panel(result: OutcomeResult) -> charts.Panel:
    outcome = result.outcome
    unit = {"seconds": " (ratio)", "preference": " (log odds)"}.get(outcome.kind, "")
    intervals = [
        tables.effect(c.headline, outcome) if c.headline else None for c in result.comparisons
    ]
    return charts.Panel(outcome.title + unit, float(outcome.kind == "seconds"), intervals)


def _verdict(result: OutcomeResult, plan: Plan) -> str:
    outcome = result.outcome
    if not result.comparisons and (only := result.summaries[plan.baseline]).n:
        mean, median = figure(only.mean), figure(only.median)
        return f"{outcome.title} has a mean of {mean} and a median of {median}."
    if not any(each.headline for each in result.comparisons):
        return " ".join([f"{outcome.title} cannot be compared.", *result.notes])
    sentences = []
    for each in result.comparisons:
        if each.headline and each.headline_holm is not None and each.headline_holm < 0.05:
            value, low, high = map(figure, tables.effect(each.headline, outcome))
            p = p_text(each.headline_holm)
            sentences.append(
                f"{outcome.title} is {'higher' if each.headline.estimate > 0 else 'lower'} for "
                f"{plan.conditions[each.condition]} than for {plan.conditions[each.against]} "
                f"({tables.effect_name(outcome).lower()} {value}, 95% interval {low} to {high}, "
                f"Holm p {'< ' + p[1:] if p.startswith('<') else '= ' + p})."
            )
    return " ".join(sentences) or (
        f"{outcome.title}: no comparison is significant after Holm's adjustment. That does not "
        "show that the conditions are alike; the intervals say how far apart they could be."
    )


def _outcome(findings: Findings, number: int, with_charts: bool) -> Iterator[Block]:
    plan, result = findings.plan, findings.outcomes[number]
    name = result.outcome.name
    # Users name outcomes, and a key names files and sheets.
    key = f"{number + 1}-{re.sub('[^a-z0-9]+', '-', name.lower())[:18].strip('-') or 'outcome'}"
    if result.outcome.meaning:
        yield result.outcome.meaning
    if result.outcome.credited_by:
        yield "Each trial is credited to the explanation that was chosen in it."
    yield tables.means_table(result, plan, key)
    yield tables.headline_table(result, plan, key)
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

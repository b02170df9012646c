"""The tables that span outcomes: Table 8, foils, agreement, breakdowns and faithfulness."""

from collections.abc import Mapping, Sequence

from analysis.breakdowns import MOST_GROUPS, Slice
from analysis.detection import RESAMPLES, Figures
from analysis.findings import Findings
from analysis.plan import AnalysisPlan
from analysis.report._outcome_tables import INTERVAL, effect_cells, effect_name
from analysis.report.document import (
    SIMULATED,
    Cell,
    Number,
    Table,
    count,
    figure,
    p_value,
    share,
    unitless,
)
from analysis.results import LOGIT_METHODS
from analysis.table8 import Table8

_BOOTSTRAP = f"Intervals are from {RESAMPLES:,} resamples of raters and items, and err wide."
_FIGURES = {
    "hit_rate": "Hit rate",
    "false_alarm_rate": "False alarms",
    "d_prime": "d′",
    "d_prime_difference": "d′ minus the baseline's",
    "criterion": "Criterion",
    "right": "When right",
    "wrong": "When wrong",
}
_MEASURES = {
    "Comprehensiveness": "Comprehensiveness is how far the label's probability falls without the "
    "explanation's main words. Higher is more faithful.",
    "Sufficiency": "Sufficiency is how far it falls with only those words. Lower is more faithful.",
}
_TERMS = {
    "worker": "Rater",
    "item": "Item",
    "worker:condition": "Rater × condition",
    "item:condition": "Item × condition",
    "residual": "Residual",
}


def paper_table(table: Table8) -> Table:
    header = ["Explanation", "Answers"]
    for name in ("Pred", "Conf", "Time"):
        header += [name, f"{name} p items", f"{name} p answers"]
    rows = []
    for row in table.rows:
        cells: list[Cell] = [row.title, count(row.answers)]
        for cell in (row.pred, row.conf, row.time):
            mean = Number(cell.value, cell.text, strong=cell.star)
            cells += [mean, p_value(cell.p_items), p_value(cell.p_answers)]
        rows.append(cells)
    notes = [note for note in table.notes if note != SIMULATED]
    return Table("table8", "Table 8", header, rows, notes)


def detection_table(figures: Figures, plan: AnalysisPlan) -> Table:
    note = (
        "A hit is Yes to a true topic, and a false alarm is Yes to a foil. d′ is 0 for a rater who "
        "cannot tell them apart, and a criterion below 0 leans to Yes. Both correct the rates in "
        "proportion to the trial counts."
    )
    return _ranges_table("detection", "Telling true topics from foils", figures, plan, note)


def confidence_table(figures: Figures, plan: AnalysisPlan) -> Table:
    note = "Confidence is useful only if it is higher when the answer is right."
    return _ranges_table("confidence-split", "Confidence by correctness", figures, plan, note)


def _ranges_table(key: str, title: str, figures: Figures, plan: AnalysisPlan, note: str) -> Table:
    rows: list[list[Cell]] = [
        [label, plan.conditions[condition], *map(figure, (each.value, each.low, each.high))]
        for name, label in _FIGURES.items()
        for condition, own in figures.items()
        if (each := own.get(name))
    ]
    notes = [note, _BOOTSTRAP]
    if any(each.low is None for own in figures.values() for each in own.values()):
        notes.append("A figure has no interval where its answers are too few, or all the same.")
    return Table(key, title, ["Measure", "Condition", "Value", *INTERVAL], rows, notes)


def agreement_table(findings: Findings) -> Table:
    levels = ("nominal", "ordinal", "interval")
    rows: list[list[Cell]] = [
        [result.outcome.title, *(unitless(result.alpha[level], 3) for level in levels)]
        for result in findings.outcomes
        if result.alpha
    ]
    note = (
        "1 is perfect agreement between raters of the same trial, and 0 is chance. Low agreement "
        "widens the intervals above; it does not invalidate them."
    )
    header = ["Outcome", *map(str.title, levels)]
    return Table("agreement", "Agreement (Krippendorff's alpha)", header, rows, [note])


def variances_table(findings: Findings) -> Table:
    rows: list[list[Cell]] = [
        [
            result.outcome.title,
            figure(sum(parts.values()) ** 0.5),
            *(share(parts[t] / sum(parts.values()) if t in parts else None) for t in _TERMS),
        ]
        for result in findings.outcomes
        if (parts := result.variances)
    ]
    note = "Shares of the variance in the mixed model. A dash is a term that it cannot separate."
    if any(result.method in LOGIT_METHODS for result in findings.outcomes):
        note += " An ordinal or logistic model's are on the logit scale."
    header = ["Outcome", "Total SD", *_TERMS.values()]
    return Table("variances", "Where the variation comes from", header, rows, [note])


def breakdown_table(name: str, slices: Sequence[Slice], plan: AnalysisPlan) -> Table:
    shown, main = plan.outcomes[:4], plan.outcomes[0]
    # Wins and losses of one choice are not separate answers, so they get no interval here.
    effects = [] if main.kind == "preference" else [effect_name(main), *INTERVAL]
    rows: list[list[Cell]] = [
        [
            each.group,
            plan.conditions[each.condition],
            count(each.n),
            *(figure(each.figures.get(outcome.name), 2) for outcome in shown),
            *effect_cells(each.difference, main)[: len(effects)],
        ]
        for each in slices
    ]
    notes = ["Exploratory. Figures are means, and medians for time."]
    if effects:
        notes[0] += (
            f" The {effects[0].lower()} is in {main.title}, against the baseline, with an "
            "unadjusted two-way robust interval where there are raters and items enough."
        )
    if len(slices) == MOST_GROUPS * len(plan.conditions):
        notes.append(f"At most the {MOST_GROUPS} commonest are shown.")
    header = [name.title(), "Condition", "Answers", *(each.title for each in shown), *effects]
    title = "By probability band" if name == "band" else "By topic"
    return Table(f"by-{name}", title, header, rows, notes, detail=True)


def faithfulness_table(measures: Mapping[str, Mapping[str, float]], findings: Findings) -> Table:
    names = list(dict.fromkeys(name for own in measures.values() for name in own))
    human = [result for result in findings.outcomes if result.outcome.kind != "seconds"][:3]
    rows: list[list[Cell]] = [
        [
            title,
            *(figure(result.summaries[condition].mean) for result in human),
            *(figure(measures.get(condition, {}).get(name)) for name in names),
        ]
        for condition, title in findings.plan.conditions.items()
    ]
    note = (
        f"{', '.join(names)}: measured on the model, without raters. An explanation can convince "
        "people and still misreport what the model used."
    )
    header = ["Condition", *(result.outcome.title for result in human), *names]
    notes = [note, *(meaning for name, meaning in _MEASURES.items() if name in names)]
    return Table("faithfulness", "Ratings beside faithfulness", header, rows, notes)

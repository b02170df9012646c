"""The Human Evaluation Datasheet's fourth section, once for each question that is analysed."""

from collections.abc import Iterator
from dataclasses import dataclass

from bs4 import BeautifulSoup

from analysis.findings import Findings
from analysis.outcomes import METHODS, OutcomeResult
from analysis.presets import ACCURACY, CONFIDENCE
from analysis.report import worded_scale
from analysis.report.document import Block, Entry, Heading, unitless
from evaluation.design.outcomes import CONFIDENCE_FIELD
from evaluation.design.questions.base import Question
from evaluation.models import Study
from evaluation.reports.pack.screens import RaterPage, option_texts

_PRESENTED = {
    "[type=checkbox]": "Check-boxes.",
    "[type=range]": "A slider.",
    "[type=radio]": "Multiple-choice options.",
}
_AGGREGATED = {
    "preference": "Choices become a Bradley-Terry score for each condition.",
    "rate": "The share of answers is given for each condition, plainly and from the model.",
}


@dataclass(frozen=True)
class _Criterion:
    question: Question
    # The question's controls, as a page had them.
    controls: BeautifulSoup
    results: list[OutcomeResult]

    @property
    def is_annotation(self) -> bool:
        return bool(self.question.marked_column)

    @property
    def is_performance(self) -> bool:
        """Whether answers are scored against a right one."""
        return any(each.outcome.source == ACCURACY.source for each in self.results)


def criteria(study: Study, findings: Findings, shown: list[RaterPage]) -> Iterator[Block]:
    found = {
        field: _Criterion(question, BeautifulSoup(controls, "html.parser"), results)
        for page in shown
        for field, (question, controls) in page.questions.items()
        if (results := _results(study, field, findings))
    }
    main_first = sorted(found.values(), key=lambda each: findings.outcomes.index(each.results[0]))
    for number, criterion in enumerate(main_first, start=1):
        yield Heading(f"HEDS 4, criterion {number}: {criterion.results[0].outcome.title}")
        yield from _definition(criterion)
        yield from _instrument(criterion)
        yield from _analysis(criterion)


def _results(study: Study, field: str, findings: Findings) -> list[OutcomeResult]:
    """Those of the outcomes that come from one form field."""
    preset = study.design.preset
    if field == preset.field:
        sources = {outcome.source for outcome in preset.outcomes}
    else:
        sources = {CONFIDENCE.source if field == CONFIDENCE_FIELD else field}
    return [each for each in findings.outcomes if each.outcome.source.split(".")[0] in sources]


def _definition(criterion: _Criterion) -> Iterator[Entry]:
    performance, compares = criterion.is_performance, criterion.question.compares
    yield Entry("4.1.1", "What type of quality is it?", gap="Correctness, goodness or a feature.")
    yield Entry("4.1.2", "Which aspect of the output is judged?", gap="Form, content or both.")
    yield Entry(
        "4.1.3",
        "Against what is the output judged?",
        gap="Nothing, the input, or something outside the system.",
    )
    yield Entry(
        "4.2.1",
        "Is one assessment objective or subjective?",
        "Objective: it is scored against a right answer." if performance else "Subjective.",
    )
    yield Entry("4.2.2", "Is it absolute or relative?", "Relative." if compares else "Absolute.")
    yield Entry(
        "4.2.3",
        "Is it intrinsic or extrinsic?",
        "Extrinsic." * performance,
        "" if performance else "Intrinsic, unless it measures an effect on some other task.",
    )
    yield Entry("4.3.1.1", "What was the criterion called?", gap="Give any name that raters saw.")
    yield Entry("4.3.1.2", "Which standard criterion is that?", gap="For example, in QCET.")
    yield Entry(
        "4.3.2",
        "How was it defined for evaluators?",
        "By the question below and the instructions, which are under “Instructions and screens”.",
    )


def _instrument(criterion: _Criterion) -> Iterator[Entry]:
    question, controls = criterion.question, criterion.controls
    if criterion.is_annotation:
        controls = BeautifulSoup()  # Its buttons are tools, and no scale.
    outcome, options = criterion.results[0].outcome, list(dict.fromkeys(option_texts(controls)))
    presented = next((text for css, text in _PRESENTED.items() if controls.select(css)), "")
    if outcome.kind == "rating" and outcome.low is not None and outcome.high is not None:
        size = f"{outcome.high - outcome.low + 1:g}."
    elif step := getattr(question, "step", None) if controls.select("[type=range]") else None:
        size = f"{int((outcome.high or 0) - (outcome.low or 0)) // step + 1:g}."
    else:
        size = f"{len(options)}." if options else "Not a fixed set of values."
    values = ", ".join(options) or f"Answered {question.answer_format}"
    ends = f" The scale ran {span}." if (span := worded_scale(outcome)) else ""
    yield Entry("4.3.3", "How many values does the scale have?", size)
    yield Entry("4.3.4", "What are they?", f"{values}.{ends}")
    yield Entry("4.3.5", "How was the scale presented?", presented or "Other: see the screens.")
    yield Entry(
        "4.3.6",
        "Without a scale, what did evaluators do?",
        "Not applicable." if presented else f"They answered {question.answer_format}.",
    )
    yield Entry("4.3.7", "What were the question's exact words?", f"“{question.text}”")
    yield Entry("4.3.8", "How was the response elicited?", _elicitation(criterion))


def _elicitation(criterion: _Criterion) -> str:
    if criterion.is_performance:
        return "Task performance."
    if criterion.is_annotation:
        return "Annotation of the output."
    if criterion.question.compares:
        return "Relative quality estimation."
    if criterion.results[0].outcome.kind == "rate":
        return "Classification or labelling of the output."
    return "Direct quality estimation."


def _analysis(criterion: _Criterion) -> Iterator[Entry]:
    first = criterion.results[0]
    means = "Each condition's mean is given, plainly and from the model."
    yield Entry(
        "4.3.9",
        "How do answers become scores?",
        f"Only finished, included sittings count. {_AGGREGATED.get(first.outcome.kind, means)}",
    )
    yield Entry(
        "4.3.10",
        "How are effect size and significance found?",
        f"{METHODS[first.method]}, with 95% intervals and Holm's adjustment, as the methods say."
        if first.method
        else "The answers allowed no test.",
    )
    levels = "; ".join(f"{level} {unitless(alpha, 3)}" for level, alpha in first.alpha.items())
    unmeasured = "It could not be measured."
    yield Entry(
        "4.3.11.1",
        "How was agreement between evaluators measured?",
        "By Krippendorff's alpha, among the raters of the same trial." if levels else unmeasured,
    )
    yield Entry("4.3.11.2", "What was it?", f"Alpha: {levels}." if levels else unmeasured)
    yield Entry("4.3.12.1–2", "Was each evaluator's own consistency measured?", "No.")

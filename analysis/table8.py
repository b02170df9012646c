"""Table 8 of the KW-ATTN paper: Pred, Conf and Time by condition, tested against a baseline."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from analysis._layout import latex_float, text_ems, text_table
from analysis._wording import MISSING, listed, p_text, quoted
from analysis.classical import paired, student
from analysis.estimates import ALPHA, Estimate, Untestable
from analysis.export import csv_lines, latex_escape
from analysis.number_text import number_text
from analysis.plan import numbers

__all__ = ["PUBLISHED", "Cell", "Row", "Table8", "table8"]

_TITLE_EMS = 12
_OUTCOMES = {"pred": "Yes or No", "conf": "confidence", "time": "page time"}
_RECORD_KEYS = (
    "condition",
    "title",
    "answers",
    *_OUTCOMES,
    *(f"{outcome}_{test}" for outcome in _OUTCOMES for test in ("p_items", "p_answers")),
    "simulated",
)


@dataclass(frozen=True)
class Cell:
    """A figure and its two p values against the baseline. What cannot be computed is None."""

    value: float | None
    p_items: float | None = None
    p_answers: float | None = None
    star: bool = False

    @property
    def text(self) -> str:
        return MISSING if self.value is None else number_text(self.value, 2) + "*" * self.star

    @property
    def p_items_text(self) -> str:
        return p_text(self.p_items)

    @property
    def p_answers_text(self) -> str:
        return p_text(self.p_answers)


@dataclass(frozen=True)
class Row:
    condition: str
    title: str
    answers: int
    pred: Cell
    conf: Cell
    time: Cell


# Jang et al., KW-ATTN, Table 8: people's answers. The paper gives stars, but no p values.
PUBLISHED = (
    Row("no-concept", "No-concept", 1000, Cell(4.70), Cell(4.15), Cell(11.31)),
    Row("kw-same-number", "KW-same-number", 1000, Cell(4.82), Cell(4.40, star=True), Cell(11.64)),
    Row("kw-same-length", "KW-same-length", 1000, Cell(4.77), Cell(4.31, star=True), Cell(11.37)),
    Row("kw-replacement", "KW-replacement", 1000, Cell(4.74), Cell(4.22), Cell(12.34)),
)


@dataclass(frozen=True)
class Table8:
    rows: list[Row]
    notes: list[str]
    simulated: bool

    def to_records(self) -> list[dict[str, object]]:
        """One flat dictionary a condition, ready for JSON."""
        return [dict(zip(_RECORD_KEYS, values, strict=True)) for values in self._values()]

    def to_csv(self) -> str:
        """The records, unrounded, after a byte-order mark."""
        return "".join(csv_lines(_RECORD_KEYS, self._values()))

    def to_text(self) -> str:
        header = ["Explanation", "Answers"]
        for outcome in _OUTCOMES:
            header += [outcome.title(), "p items", "p answers"]
        return text_table(self._caption(), [header, *self._texts()], self.notes)

    def to_latex(self) -> str:
        """A table float, which needs the booktabs package."""
        groups = "".join(rf" & \multicolumn{{3}}{{c}}{{{name.title()}}}" for name in _OUTCOMES)
        head = [
            rf" &{groups} \\",
            r"\cmidrule(lr){3-5} \cmidrule(lr){6-8} \cmidrule(lr){9-11}",
            "Explanation & $n$" + r" & Mean & $p_\mathrm{items}$ & $p_\mathrm{ans.}$" * 3 + r" \\",
        ]
        rows = list(self._texts())
        is_long = any(text_ems(title) > _TITLE_EMS for title, *_ in rows)
        return latex_float(
            self._caption(),
            "explanations",
            (f"p{{{_TITLE_EMS}em}}" if is_long else "l") + "r" * 10,
            head=head,
            body=(" & ".join(map(latex_escape, row)) + r" \\" for row in rows),
            notes=map(latex_escape, self.notes),
            wide=True,
        )

    def _caption(self) -> str:
        return "Evaluation of explanations" + (" by simulated raters" if self.simulated else "")

    def _values(self) -> Iterator[list[object]]:
        for row in self.rows:
            cells = (row.pred, row.conf, row.time)
            p_values = [p for cell in cells for p in (cell.p_items, cell.p_answers)]
            figures = [cell.value for cell in cells]
            yield [row.condition, row.title, row.answers, *figures, *p_values, self.simulated]

    def _texts(self) -> Iterator[list[str]]:
        for row in self.rows:
            texts = [row.title, f"{row.answers:,}"]
            for cell in (row.pred, row.conf, row.time):
                texts += [cell.text, cell.p_items_text, cell.p_answers_text]
            yield texts


def table8(
    answers: pd.DataFrame,
    *,
    conditions: Mapping[str, str],
    baseline: str,
    raters: int,
    simulated: bool,
) -> Table8:
    """Summarise answers with the columns `item`, `condition`, `pred`, `conf` and `time`.

    `conditions` maps each name to its title, in display order. Pred leaves out answers whose
    `foil` is 1. A figure that the answers cannot give is None, and a note says why.
    """
    answers = _tidy(answers)
    reference = answers[answers["condition"] == baseline]
    rows = []
    for condition, title in conditions.items():
        own = answers[answers["condition"] == condition]
        against = None if condition == baseline else reference
        pred = _cell(own, against, "pred", scale=raters)
        conf, time = _cell(own, against, "conf"), _cell(own, against, "time")
        rows.append(Row(condition, title, len(own), pred, conf, time))
    baseline_title = quoted(conditions.get(baseline, baseline))
    notes = [
        *(["These answers are simulated. They say nothing about people."] if simulated else []),
        f"Pred is the mean number of Yes answers per item, out of {raters}. Conf is the mean "
        "confidence, from 1 to 5. Time is the mean seconds per answer, measured in the page.",
        f"A star marks p < .05 against {baseline_title} in the paired t-test on item means "
        "(p items). Student's t-test over answers (p answers) stands beside it. Both are "
        "two-sided and unadjusted, and ignore that one rater gives many answers.",
        *_gaps_in_answers(answers, rows, reference.empty, baseline_title),
        *_gaps_in_tests(answers, rows, baseline),
    ]
    return Table8(rows, notes, simulated)


def _tidy(answers: pd.DataFrame) -> pd.DataFrame:
    # An empty query gives a frame without columns, and a database gives None for no time.
    tidy = answers.reindex(columns=["item", "condition", "foil", *_OUTCOMES]).reset_index(drop=True)
    tidy = tidy.assign(**{name: numbers(tidy, name) for name in ("foil", *_OUTCOMES)})
    return tidy.assign(pred=tidy["pred"].mask(tidy["foil"] == 1))


def _cell(own: pd.DataFrame, baseline: pd.DataFrame | None, outcome: str, scale: int = 1) -> Cell:
    values = own[outcome].dropna()
    if values.empty:
        return Cell(None)
    mean = float(values.mean() * scale)
    if baseline is None:
        return Cell(mean)
    differences = _item_differences(own, baseline, outcome)
    p_items = _p(lambda: paired(differences, scale=values.abs().max()))
    p_answers = _p(lambda: student(values, baseline[outcome].dropna()))
    return Cell(mean, p_items, p_answers, star=p_items is not None and p_items < ALPHA)


def _p(test: Callable[[], Estimate]) -> float | None:
    try:
        return test().p
    except Untestable:
        return None


def _item_differences(own: pd.DataFrame, baseline: pd.DataFrame, outcome: str) -> pd.Series:
    """Differences of item means, for the items that were answered under both conditions."""
    first, second = (
        frame.groupby("item", observed=True, sort=False)[outcome].mean().dropna()
        for frame in (own, baseline)
    )
    return (first - second.reindex(first.index)).dropna()


def _gaps_in_answers(
    answers: pd.DataFrame, rows: list[Row], is_baseline_empty: bool, baseline_title: str
) -> Iterator[str]:
    if answers.empty:
        yield "There are no answers yet."
        return
    if unanswered := [quoted(row.title) for row in rows if not row.answers]:
        yield f"There are no answers yet for {listed(unanswered)}."
    if is_baseline_empty:
        yield f"Nothing can be tested until the baseline, {baseline_title}, has answers."
    shown = answers[answers["condition"].isin([row.condition for row in rows])]
    if len(shown) < len(answers):
        yield f"Answers under other conditions are not shown: {len(answers) - len(shown):,}."
    if foils := int((shown["foil"] == 1).sum()):
        yield (
            f"Pred is the Yes rate on true topics, on that scale. It leaves out the {foils:,} "
            "answers to foils, which Conf and Time include."
        )
    for outcome, what in _OUTCOMES.items():
        if missing := int(shown[outcome].isna().sum()) - (foils if outcome == "pred" else 0):
            yield (
                f"{outcome.title()} leaves out answers with no {what}: "
                f"{missing:,} of {len(shown):,}."
            )


def _gaps_in_tests(answers: pd.DataFrame, rows: list[Row], baseline: str) -> Iterator[str]:
    reference = answers[answers["condition"] == baseline]
    for outcome in _OUTCOMES:
        titles_by_reason: dict[str, list[str]] = {}
        for row in rows:
            cell = getattr(row, outcome)
            is_compared = row.condition != baseline and not reference.empty
            if is_compared and cell.value is not None and cell.p_items is None:
                own = answers[answers["condition"] == row.condition]
                reason = _why_untested(own, reference, outcome)
                titles_by_reason.setdefault(reason, []).append(quoted(row.title))
        for reason, titles in titles_by_reason.items():
            yield f"{outcome.title()} has no test on item means for {listed(titles)}: {reason}."


def _why_untested(own: pd.DataFrame, baseline: pd.DataFrame, outcome: str) -> str:
    if baseline[outcome].isna().all():
        return f"the baseline has no {_OUTCOMES[outcome]}"
    values = {*own[outcome].dropna(), *baseline[outcome].dropna()}
    if len(values) == 1 and outcome == "pred":
        return f"everyone said {'Yes' if values.pop() else 'No'}, there and in the baseline"
    if len(values) == 1:
        return "every answer is the same, there and in the baseline"
    if len(_item_differences(own, baseline, outcome)) < 2:
        return "fewer than two items have answers both there and in the baseline"
    return "every item differs from the baseline by the same amount"

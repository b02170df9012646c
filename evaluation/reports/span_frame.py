"""The spans that raters marked, one to a row."""

import json

import pandas as pd

from evaluation.design.questions.spans import Spans
from evaluation.design.study import Design

_OF_THE_ANSWER = ["worker", "item", "condition", "status", "block", "position", "phase"]
_OF_THE_SPAN = ["question", "start", "end", "category", "weight", "missing", "text"]


def span_questions(design: Design) -> dict[str, Spans]:
    return {
        field: question
        for number in design.analysed_phases
        for field, question in design.screens[number].questions.items()
        if isinstance(question, Spans)
    }


def span_frame(answers: pd.DataFrame, design: Design) -> pd.DataFrame:
    """From rows of `answer_frame`. An answer without marks has no row here."""
    kept, rows = [column for column in _OF_THE_ANSWER if column in answers], []
    for field, question in span_questions(design).items():
        marked = answers.dropna(subset=field)[[*kept, f"{field}.spans", f"{field}.quotes"]]
        for *answer, spans, quotes in marked.itertuples(index=False):
            for (start, end, name), text in zip(json.loads(spans), json.loads(quotes), strict=True):
                weight = question.weight(name)
                rows.append([*answer, question.name, start, end, name, weight, start is None, text])
    frame = pd.DataFrame(rows, columns=[*kept, *_OF_THE_SPAN])
    return frame.astype({"start": "Int64", "end": "Int64"})

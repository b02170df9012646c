"""Whether a design's questions suit the number of stimuli that its trials show."""

import math
from typing import TYPE_CHECKING

from evaluation.design.presets import TASKS
from evaluation.design.questions.base import Question
from evaluation.design.screens import Screen

if TYPE_CHECKING:
    from evaluation.design.study import Design

MOST_AT_ONCE = 10
MOST_SETS = 1000
_OF_SEVERAL = " or ".join(f'task = "{name}"' for name, each in TASKS.items() if each.sides is None)
_MARKABLE = ("text", "code")


def check_sides(design: "Design") -> None:
    if design.ties and design.preset.sides == 1:
        raise ValueError(f"A {design.task} study shows no pairs, so it has no ties")
    if design.at_once and not design.ranks:
        raise ValueError(f"at_once needs {_OF_SEVERAL}")
    if not (design.ranks and (count := len(design.conditions))):
        return
    if design.sides > count:
        raise ValueError(f"at_once is {design.sides}, but there are only {count} conditions")
    if design.sides > MOST_AT_ONCE:
        raise ValueError(
            f"A screen holds at most {MOST_AT_ONCE} outputs, and there are {count} conditions. "
            "Say how many to show, as in at_once = 3"
        )
    if (sets := math.comb(count, design.sides)) > MOST_SETS:
        raise ValueError(
            f"Each item would be shown in {sets:,} sets of {design.sides} conditions, and the "
            f"limit is {MOST_SETS:,}. Show fewer at once, or compare fewer conditions"
        )


def check_questions_fit(design: "Design") -> None:
    for question in design.questionnaire:
        if question.compares or question.marked_column:
            raise ValueError(f"A question of kind {question.kind} belongs on a trial")
    for screen in design.screens:
        asked = screen.questions.values()
        for question in asked:
            if question.per_output and not design.ranks:
                raise ValueError(f"A question of kind {question.kind} needs {_OF_SEVERAL}")
            if question.compares and not question.per_output and design.preset.sides != 2:
                raise ValueError(f"A question of kind {question.kind} needs a trial with a pair")
            if question.marked_column:
                _check_marked(design, screen, question)
        if design.ranks and asked and not any(question.per_output for question in asked):
            raise ValueError(
                "A ranking study needs a question of kind ranking, scores or best_worst"
            )


def _check_marked(design: "Design", screen: Screen, question: Question) -> None:
    column = question.marked_column
    if design.preset.sides != 1:
        raise ValueError(f"A question of kind {question.kind} needs a trial with one output")
    shown = [part.format for part in screen.parts if column in (part.column, part.of)]
    if not design.show or len(shown) != 1 or shown[0] not in _MARKABLE:
        raise ValueError(
            f"The question {question.name} marks the column {column}, which must be shown once, "
            'as text or code. Add it under [[show]], or name another, as in of = "translation"'
        )
    if hiding := [name for name, hidden in design.hide.items() if column in hidden]:
        raise ValueError(
            f"The question {question.name} marks the column {column}, so {hiding[0]} cannot hide "
            "it. Its texts would count as having no marks"
        )
    if sum(other.marked_column == column for other in screen.questions.values()) > 1:
        raise ValueError(f"Two questions mark the column {column}. Use one, with more categories")

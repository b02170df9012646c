"""Answers in phases on other items than a person's own block, which are not analysed."""

import json

import pandas as pd

from evaluation.models import Answer, Study, Trial

_COLUMNS = {
    "worker": "participation__participant__pseudonym",
    "status": "participation__state",
    "item": "trial__item__key",
    "condition": "trial__slots__stimulus__condition__name",
}


def has_other_answers(study: Study) -> bool:
    return any(phase.asks and phase.items for phase in study.design.phases)


def other_answer_frame(study: Study) -> pd.DataFrame:
    """A row for each question. Where a trial has several sides, `condition` is the first's."""
    design = study.design
    answers = Answer.objects.filter(
        participation__study=study, trial__role=Trial.Role.EXAMPLE, trial__slots__side=0
    )
    stored = answers.order_by("pk").values_list(*_COLUMNS.values(), "trial__phase", "values")
    rows = [
        [*keys, design.phases[phase].name, field, _cell(values.get(field))]
        for *keys, phase, values in stored
        for field in design.screens[phase].questions
    ]
    return pd.DataFrame(rows, columns=[*_COLUMNS, "phase", "question", "answer"], dtype=object)


def _cell(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value

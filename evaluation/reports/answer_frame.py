"""Everyone's answers as data frames, under pseudonyms."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pandas as pd
from django.db.models import FilteredRelation, Q, QuerySet

from analysis.plan import WAVE
from evaluation.design.outcomes import CONFIDENCE_FIELD, PHASE_COLUMN, is_analysed
from evaluation.design.screens import by_field
from evaluation.models import Answer, Participation, Study, Trial
from evaluation.models.judges import JudgeAnswer
from evaluation.reports.plays import play_columns
from evaluation.studies.paging import PAGE_SIZE

ROWS_PER_PART = 5000
_COLUMNS = {
    "worker": "participation__participant__pseudonym",
    "item": "trial__item__key",
    "condition": "first__stimulus__condition__name",
    "status": "participation__state",
    "topic": "trial__shown_label",
    "true_topic": "trial__item__true_label",
    "band": "trial__item__band",
    "block": "trial__block__number",
    "position": "trial__position",
    "time": "page_ms",
    "server_time": "server_ms",
    "answered_at": "created_at",
    "predicted": "first__stimulus__label",
    "other": "second__stimulus__condition__name",
    PHASE_COLUMN: "trial__phase",
    "values": "values",
    "signals": "signals",
    "place": "first__side",
}


def answer_frame(study: Study) -> pd.DataFrame:
    """One row for each answer to a real trial. Only those with status `completed` count.

    A ranking study has one for each output of the trial, with its `place` on the screen.
    """
    return pd.concat(answer_parts(study), ignore_index=True)


def answer_parts(study: Study) -> Iterator[pd.DataFrame]:
    """`answer_frame` in at least one part. One query reads them all, so they agree."""
    answers = Answer.objects.filter(participation__study=study, trial__role=Trial.Role.REAL)
    query = _rows(answers, study, _columns(study).values())
    rows = query.iterator(ROWS_PER_PART)
    yield _scored(list(islice(rows, ROWS_PER_PART)), study)
    while part := list(islice(rows, ROWS_PER_PART)):
        yield _scored(part, study)


def judge_frame(study: Study) -> pd.DataFrame:
    """Language models' answers in the columns of `answer_frame`, with the model as `worker`."""
    answers = JudgeAnswer.objects.filter(judge__study=study, values__isnull=False)
    constants: dict[str, object] = {"status": "model", "signals": []}
    constants |= dict.fromkeys(["time", "server_time", "answered_at"])
    read = _columns(study) | {"worker": "judge__name"}
    read = {name: field for name, field in read.items() if name not in constants}
    found = (dict(zip(read, row, strict=True)) for row in _rows(answers, study, read.values()))
    return _scored([tuple(map((row | constants).get, _columns(study))) for row in found], study)


def _rows(answers: QuerySet, study: Study, fields: Iterable[str]) -> QuerySet:
    sides = {
        name: FilteredRelation("trial__slots", condition=Q(trial__slots__side=side))
        for side, name in enumerate(["first", "second"])
    }
    if study.design.ranks:
        sides["first"] = FilteredRelation("trial__slots")
    return answers.alias(**sides).order_by("pk", _COLUMNS["place"]).values_list(*fields)


def _columns(study: Study) -> dict[str, str]:
    shared = {"trials_on_page": f"trial__details__{PAGE_SIZE}"}
    return _COLUMNS | shared if study.design.shares_pages else _COLUMNS


def _scored(rows: list[tuple], study: Study) -> pd.DataFrame:
    frame, design = pd.DataFrame(rows, columns=list(_columns(study))), study.design
    values, signals = frame.pop("values").tolist(), frame.pop("signals").tolist()
    predicted, other = frame.pop("predicted"), frame.pop("other").fillna("")
    phases, places = frame.pop(PHASE_COLUMN), frame.pop("place")
    if design.ranks:
        frame["place"] = places + 1
    frame[["time", "server_time"]] = frame[["time", "server_time"]].astype(float) / 1000
    frame["hidden"] = pd.Series(["hidden" in each for each in signals], dtype=bool)
    if design.shares_pages:
        frame["trials_on_page"] = frame["trials_on_page"].astype(float).fillna(1).astype(int)
    if study.wave_sizes:
        last_blocks = np.cumsum([portion.blocks for portion in study.planned_portions])
        frame[WAVE] = np.searchsorted(last_blocks, frame["block"].to_numpy(dtype=int)) + 1
    if design.phases:
        frame["phase"] = phases.map(dict(enumerate(phase.name for phase in design.phases)))
        frame[PHASE_COLUMN] = phases + 1
    asked = {
        field: question
        for number in design.analysed_phases
        for field, question in design.screens[number].questions.items()
    }
    if asked.pop(CONFIDENCE_FIELD, None):
        frame["conf"] = pd.Series([each[CONFIDENCE_FIELD] for each in values], dtype=int)
    columns = {}
    if asked.pop(own := design.preset.field, None):
        choices = [each[own] for each in values]
        columns = design.preset.score(
            frame.assign(choice=choices, predicted=predicted, other=other)
        )
    if "advice_right" in columns and (design.hide or design.phases or design.show):
        columns["advised"] = pd.Series(
            [
                design.shows("label", phase=phase, condition=condition)
                for phase, condition in zip(phases, frame["condition"], strict=True)
            ],
            dtype=int,
        )
    for field, question in asked.items():
        given = [each.get(field) for each in values]
        if question.per_output:
            given = [each and each[place] for each, place in zip(given, places, strict=True)]
        exported = question.columns(field, given)
        columns |= exported if is_analysed(design, field, question) else {field: exported[field]}
    columns |= play_columns(design, values, places)
    unused = [] if study.labels else ["topic", "true_topic", "band"]
    return frame.assign(**columns).drop(columns=unused)


def questionnaire_frame(study: Study) -> pd.DataFrame:
    """One row for each person who reached the end."""
    people = study.participations.filter(stage=Participation.Stage.FINISHED).order_by("pk")
    rows = list(people.values_list("participant__pseudonym", "state", "responses"))
    frame = pd.DataFrame([row[:2] for row in rows], columns=["worker", "status"])
    for field, question in by_field(study.design.questionnaire).items():
        values = [responses.get("questionnaire", {}).get(field) for *_, responses in rows]
        column = question.columns(field, values)[field]
        frame[field] = column if column.dtype == object else column.convert_dtypes()  # 3, not 3.0.
    return frame

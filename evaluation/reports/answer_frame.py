"""Everyone's answers as data frames, under pseudonyms."""

from collections.abc import Iterator
from itertools import islice

import pandas as pd
from django.db.models import FilteredRelation, Q

from evaluation.design.study import Design
from evaluation.models import Answer, Participation, Study, Trial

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
    "values": "values",
    "signals": "signals",
}


def answer_frame(study: Study) -> pd.DataFrame:
    """One row for each answer to a real trial. Only those with status `completed` count."""
    return pd.concat(answer_parts(study), ignore_index=True)


def answer_parts(study: Study) -> Iterator[pd.DataFrame]:
    """`answer_frame` in at least one part. One query reads them all, so they agree."""
    sides = {
        name: FilteredRelation("trial__slots", condition=Q(trial__slots__side=side))
        for side, name in enumerate(["first", "second"])
    }
    answers = Answer.objects.filter(participation__study=study, trial__role=Trial.Role.REAL)
    query = answers.alias(**sides).order_by("pk").values_list(*_COLUMNS.values())
    rows = query.iterator(ROWS_PER_PART)
    yield _scored(list(islice(rows, ROWS_PER_PART)), study.design)
    while part := list(islice(rows, ROWS_PER_PART)):
        yield _scored(part, study.design)


def _scored(rows: list[tuple], design: Design) -> pd.DataFrame:
    frame, task = pd.DataFrame(rows, columns=list(_COLUMNS)), design.task_type
    values, signals = frame.pop("values").tolist(), frame.pop("signals").tolist()
    predicted, other = frame.pop("predicted"), frame.pop("other").fillna("")
    frame[["time", "server_time"]] = frame[["time", "server_time"]].astype(float) / 1000
    frame["hidden"] = pd.Series(["hidden" in each for each in signals], dtype=bool)
    frame["conf"] = pd.Series([each["confidence"] for each in values], dtype=int)
    choices = [each[task.field] for each in values]
    scored = frame.assign(choice=choices, predicted=predicted, other=other)
    extras = {
        (name := f"q_{question.name}"): pd.Series(
            [each.get(name) for each in values],
            dtype=float if question.kind == "rating" else object,
        )
        for question in design.questions
    }
    return frame.assign(**task.score(scored), **extras)


def questionnaire_frame(study: Study) -> pd.DataFrame:
    """One row for each person who reached the end."""
    names = [f"q_{question.name}" for question in study.design.questionnaire]
    people = study.participations.filter(stage=Participation.Stage.FINISHED).order_by("pk")
    return pd.DataFrame(
        [
            [worker, status, *(responses.get("questionnaire", {}).get(name) for name in names)]
            for worker, status, responses in people.values_list(
                "participant__pseudonym", "state", "responses"
            )
        ],
        columns=["worker", "status", *names],
    )

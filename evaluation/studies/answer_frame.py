"""Everyone's answers as data frames, under pseudonyms."""

import pandas as pd

from evaluation.models import Answer, Participation, Study, Trial, TrialStimulus

_COLUMNS = {
    "worker": "participation__participant__pseudonym",
    "item": "trial__item__key",
    "status": "participation__state",
    "topic": "trial__shown_label",
    "true_topic": "trial__item__true_label",
    "band": "trial__item__band",
    "block": "trial__block__number",
    "position": "trial__position",
    "time": "page_ms",
    "server_time": "server_ms",
    "answered_at": "created_at",
    "trial": "trial",
    "values": "values",
    "signals": "signals",
}


def answer_frame(study: Study) -> pd.DataFrame:
    """One row for each answer to a real trial. Only those with status `completed` count."""
    design, task = study.design, study.design.task_type
    answers = Answer.objects.filter(participation__study=study, trial__role=Trial.Role.REAL)
    rows = answers.order_by("pk").values_list(*_COLUMNS.values())
    frame = pd.DataFrame(list(rows.iterator()), columns=list(_COLUMNS))
    values, signals, trials = frame.pop("values"), frame.pop("signals"), frame.pop("trial")
    sides = _sides(study)
    frame.insert(2, "condition", [sides[trial, 0][0] for trial in trials])
    frame[["time", "server_time"]] = frame[["time", "server_time"]].astype(float) / 1000
    frame["hidden"] = pd.Series(["hidden" in each for each in signals], dtype=bool)
    frame["conf"] = pd.Series([each["confidence"] for each in values], dtype=int)
    scored = frame.assign(
        choice=[each[task.field] for each in values],
        predicted=[sides[trial, 0][1] for trial in trials],
        other=[sides.get((trial, 1), ("", ""))[0] for trial in trials],
    )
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


def _sides(study: Study) -> dict[tuple[int, int], tuple[str, str]]:
    """The condition and the model's label, by trial and side."""
    slots = TrialStimulus.objects.filter(trial__block__study=study).values_list(
        "trial", "side", "stimulus__condition__name", "stimulus__label"
    )
    return {(trial, side): (name, label) for trial, side, name, label in slots.iterator()}

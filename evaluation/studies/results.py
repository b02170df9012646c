"""A study's answers, as the analysis counts them."""

from dataclasses import replace

import pandas as pd

from analysis.table8 import Table8, table8
from evaluation.models import Answer, Participation, Study, Trial
from evaluation.studies.progress import study_progress


def counted_answers(study: Study) -> pd.DataFrame:
    """The real trials of each block's one completed holder."""
    rows = Answer.objects.filter(
        participation__study=study,
        participation__state=Participation.State.COMPLETED,
        trial__role=Trial.Role.REAL,
    ).values_list(
        "participation__participant__pseudonym",
        "trial__item__key",
        "trial__slots__stimulus__condition__name",
        "values",
        "page_ms",
    )
    return pd.DataFrame(
        [
            (worker, item, condition, int(values["fits"] == "yes"), values["confidence"], ms)
            for worker, item, condition, values, ms in rows.order_by("pk").iterator()
        ],
        columns=["worker", "item", "condition", "pred", "conf", "time"],
    ).assign(time=lambda frame: frame["time"].astype(float) / 1000)


def study_table8(study: Study) -> Table8:
    table = table8(
        counted_answers(study),
        conditions={condition.name: condition.title for condition in study.conditions.all()},
        baseline=study.baseline.name,
        raters=study.raters,
        simulated=study.simulated,
    )
    return replace(table, notes=[*table.notes, *_caveats(study)])


def _caveats(study: Study) -> list[str]:
    notes = list(study.explanations.notes)
    progress = study_progress(study)
    if not progress.full:
        notes.append(
            f"The study is not full: {progress.counted_answers:,} of {progress.planned_answers:,} "
            "answers are counted. A person's answers count once they finish."
        )
    visits = study.participations.filter(
        state=Participation.State.COMPLETED, participant__identified=False
    ).count()
    if visits:
        notes.append(
            f"Raters who came by an open link without an id: {visits:,}. Such a link identifies "
            "a visit, not a person, so one person may have taken part more than once."
        )
    return notes

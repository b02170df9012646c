"""A study's answers, as the analysis counts them."""

from dataclasses import replace

import pandas as pd

from analysis.table8 import Table8, table8
from evaluation.models import Participation, Study
from evaluation.studies.answer_frame import answer_frame
from evaluation.studies.progress import study_progress


def counted_answers(study: Study) -> pd.DataFrame:
    """The real trials of each block's one completed holder."""
    answers = answer_frame(study)
    return answers[answers["status"] == Participation.State.COMPLETED]


def study_table8(study: Study) -> Table8:
    table = table8(
        counted_answers(study).query("not foil"),
        conditions={condition.name: condition.title for condition in study.conditions.all()},
        baseline=study.baseline.name,
        raters=study.design.raters,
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

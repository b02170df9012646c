"""While people are still answering, outcomes are seen only as they stood at a logged look."""

from collections.abc import Iterator

import pandas as pd
from django.db import transaction
from django.db.models import QuerySet, Sum

from analysis.findings import ONCE_EXCLUDED
from evaluation.core.audit import COMMAND, audit
from evaluation.errors import Refused
from evaluation.models import Participation, Study
from evaluation.models.reports import Look
from evaluation.reports.answer_frame import answer_parts
from evaluation.studies.events import record_reading
from evaluation.studies.progress import study_progress


def check_launched(study: Study) -> None:
    if study.is_draft:
        rehearsal = study.rehearsals.first()
        raise Refused(
            f"Study {study.pk} is not launched, so it has no results. "
            + (f"Its rehearsal is study {rehearsal.pk}." if rehearsal else "Launch or rehearse it.")
        )


def is_collecting(study: Study) -> bool:
    """A paused study can resume, so it is still collecting."""
    running = study.state in (Study.State.OPEN, Study.State.PAUSED)
    return running and not study.simulated and not study_progress(study).full


def needs_look(study: Study) -> bool:
    return is_collecting(study) and not study.looks.exists() and _anyone_finished(study)


def _refuse_between_waves(study: Study) -> None:
    if study.design.stops_early and is_collecting(study):
        raise Refused(
            f"Study {study.pk} is in wave {study.wave} of up to {study.design.waves}, and nobody "
            "sees its outcomes until its rule stops it. Closing it for good also shows them."
        )


@transaction.atomic
def look_now(*, study: Study, actor: str = COMMAND) -> None:
    """Log a look, which the report lists for good. Does nothing where nothing is hidden."""
    check_launched(study)
    _refuse_between_waves(study)
    if is_collecting(study) and _anyone_finished(study):
        Look.objects.create(study=study, actor=actor, answers=study_progress(study).counted_answers)
        audit(actor, "Looked at the results.", study)
        record_reading(study)


def visible_answers(study: Study) -> pd.DataFrame:
    return pd.concat(visible_parts(study), ignore_index=True)


def visible_parts(study: Study) -> Iterator[pd.DataFrame]:
    """The one way to outcomes. While collecting: those who had finished by the latest look."""
    check_launched(study)
    if needs_look(study):
        _refuse_between_waves(study)
        raise Refused(
            f"Study {study.pk} is still collecting answers, and looking early finds false effects. "
            "Wait until it is full or closed, or choose “Look now” (--look-now), which its report "
            "will list as a deviation."
        )
    if _anyone_finished(study):
        record_reading(study)
    # Decided first, so that a study that fills meanwhile cannot show a part of its answers.
    shown = _keys(finished_by_look(study)) if is_collecting(study) else None
    replaced = _keys(excluded_by_hand(study).filter(state=Participation.State.SURPLUS))

    def visible(answers: pd.DataFrame) -> pd.DataFrame:
        answers["status"] = answers["status"].mask(_given_in(answers, replaced), ONCE_EXCLUDED)
        return answers if shown is None else answers[_given_in(answers, shown)]

    return map(visible, answer_parts(study))


def finished_by_look(study: Study) -> QuerySet[Participation]:
    if not (look := study.looks.last()):
        return study.participations.none()
    return study.participations.filter(finished_at__lte=look.created_at)


def counted_at_look(study: Study) -> QuerySet[Participation]:
    """Those whom the latest look shows. Anyone excluded or erased since then is not among them."""
    return finished_by_look(study).filter(state=Participation.State.COMPLETED)


def answers_at_look(study: Study) -> int:
    return counted_at_look(study).aggregate(total=Sum("answered", default=0))["total"]


def excluded_by_hand(study: Study) -> QuerySet[Participation]:
    """Now or earlier: undoing an exclusion keeps its reason."""
    return study.participations.filter(excluded_by_rule=False).exclude(exclusion_reason="")


def _keys(sittings: QuerySet[Participation]) -> set[tuple[str, int]]:
    return set(sittings.values_list("participant__pseudonym", "block__number"))


def _given_in(answers: pd.DataFrame, keys: set[tuple[str, int]]) -> pd.Series:
    rows = zip(answers["worker"].tolist(), answers["block"].tolist(), strict=True)
    return pd.Series([row in keys for row in rows], index=answers.index, dtype=bool)


def _anyone_finished(study: Study) -> bool:
    return study.participations.exclude(finished_at=None).exists()

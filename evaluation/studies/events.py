"""Recording what a report must disclose, in the transaction that makes it happen."""

from evaluation.models import Participation, Study
from evaluation.models.reports import StudyEvent
from evaluation.studies.progress import study_progress

Kind = StudyEvent.Kind


def record_reading(study: Study) -> None:
    """Only the first time that anyone saw outcomes matters."""
    if not was_read(study):
        study.events.create(kind=Kind.RESULTS_READ)


def record_close(study: Study) -> None:
    progress = study_progress(study)
    # A stopping rule's own close is no deviation, even if someone was excluded just before it.
    if progress.may_go_on if study.wave_sizes else not progress.full:
        study.events.create(kind=Kind.CLOSED_EARLY, answers=progress.counted_answers)


def record_exclusion(participation: Participation) -> None:
    _record(Kind.EXCLUDED, participation, participation.exclusion_reason)


def record_inclusion(participation: Participation) -> None:
    _record(Kind.INCLUDED, participation)


def record_erasure(participation: Participation) -> None:
    """A reason may describe the person, so it goes. That they were excluded stays."""
    participation.events.update(reason="")
    if not participation.events.filter(kind=Kind.ERASED).exists():
        _record(Kind.ERASED, participation)


def _record(kind: Kind, participation: Participation, reason: str = "") -> None:
    study = participation.study
    study.events.create(
        kind=kind, participation=participation, reason=reason, after_reading=was_read(study)
    )


def was_read(study: Study) -> bool | None:
    """None where that is unknown."""
    if study.events.filter(kind=Kind.RESULTS_READ).exists():
        return True
    return None if study.events.filter(kind=Kind.READING_UNKNOWN).exists() else False

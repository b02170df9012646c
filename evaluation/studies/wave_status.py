"""Where a study's waves stand, in words that give no outcome away."""

from dataclasses import dataclass

from evaluation.models import Job, Study
from evaluation.studies.progress import StudyProgress


@dataclass(frozen=True)
class WaveStatus:
    number: int
    places: int
    answers: int
    state: str
    # Only while it has not made its decision and acted on it.
    job: Job | None


def wave_statuses(study: Study, progress: StudyProgress) -> list[WaveStatus]:
    """Empty for a study without waves."""
    if not study.wave_sizes:
        return []
    ends = {end.number: end for end in study.wave_ends.select_related("job")}
    statuses = []
    for number, portion in enumerate(study.planned_portions, start=1):
        end, job = ends.get(number), None
        if study.is_draft:
            state = "Planned"
        elif number < study.wave:
            state = "Done, and the study went on"
        elif number > study.wave and study.closed_at:
            state = "Not run" if progress.may_go_on else "Not needed"
        elif number > study.wave:
            state = "Opens if it is needed" if study.design.stops_early else "Planned"
        elif not progress.may_go_on:
            state = "Done, and the study ended"
        elif study.closed_at:
            state = "Closed by hand"
        elif end or progress.filled:
            state, job = "Full, and being decided", end.job if end else None
        else:
            state = "Collecting"
        statuses.append(WaveStatus(number, portion.blocks, portion.answers, state, job))
    return statuses

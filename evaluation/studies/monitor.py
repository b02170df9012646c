"""A running study at a glance. Nothing here depends on what people answered."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import Any

from django.db.models import Count
from django.utils import timezone

from evaluation.models import Participation, Study, Trial, TrialStimulus
from evaluation.studies.design import FLAGS
from evaluation.studies.progress import StudyProgress, study_progress

State, Stage = Participation.State, Participation.Stage

ACTIVE_WITHIN = timedelta(minutes=2)
# The pace is that of this many of the latest finishers.
PACE_OF = 20
_LEFT = (State.ABANDONED, State.RETURNED, State.SCREENED_OUT, State.WITHDRAWN)


@dataclass(frozen=True)
class Monitor:
    progress: StudyProgress
    # Each condition's title, its counted answers, and how many it needs.
    conditions: list[tuple[str, int, int]]
    active: int
    # Each stage's title, how many reached it, and how many of them left there.
    stages: list[tuple[str, int, int]]
    median_time: timedelta | None
    expected_end: datetime | None
    flags: dict[str, int]


def study_monitor(study: Study) -> Monitor:
    now, progress = timezone.now(), study_progress(study)
    people: list[Any] = list(
        study.participations.values_list(
            "state", "stage", "started_at", "active_at", "finished_at", "flags", named=True
        )
    )
    finishers = [person for person in people if person.stage == Stage.FINISHED]
    durations = [(p.finished_at - p.started_at).total_seconds() for p in finishers if p.finished_at]
    flags = Counter(flag for person in finishers for flag in person.flags)
    return Monitor(
        progress=progress,
        conditions=_conditions(study),
        active=sum(p.state == State.WORKING and now - p.active_at < ACTIVE_WITHIN for p in people),
        stages=_stages(study, [(person.stage, person.state) for person in people]),
        median_time=timedelta(seconds=median(durations)) if durations else None,
        expected_end=_expected_end(study, progress, now),
        flags={title: flags[flag] for flag, title in FLAGS.items() if flags[flag]},
    )


def _conditions(study: Study) -> list[tuple[str, int, int]]:
    counted = dict(
        TrialStimulus.objects.filter(
            trial__block__study=study,
            trial__block__participations__state=State.COMPLETED,
            trial__role=Trial.Role.REAL,
        )
        .values_list("stimulus__condition")
        .annotate(Count("pk"))
    )
    arms = study.design.task_type.arms(study.design.conditions)
    each = study.item_count * study.design.raters
    return [
        (c.title, counted.get(c.pk, 0), each * sum(c.name in arm for arm in arms))
        for c in study.conditions.all()
    ]


def _stages(study: Study, people: list[tuple[str, str]]) -> list[tuple[str, int, int]]:
    design = study.design
    unused = {
        Stage.PRACTICE: not design.practice,
        Stage.COMPREHENSION: not design.comprehension,
        Stage.QUESTIONNAIRE: not design.questionnaire,
    }
    at = Counter(stage for stage, _ in people)
    left = Counter(stage for stage, state in people if state in _LEFT)
    rows, reached = [], len(people)
    for stage in Stage:
        if not unused.get(stage):
            rows.append((str(stage.label), reached, left[stage]))
        reached -= at[stage]
    return rows


def _expected_end(study: Study, progress: StudyProgress, now: datetime) -> datetime | None:
    completed = study.participations.filter(state=State.COMPLETED).order_by("-finished_at")
    latest = list(completed.values_list("started_at", flat=True)[:PACE_OF])
    if not (study.is_open and latest) or progress.full:
        return None
    remaining = progress.blocks - progress.people[State.COMPLETED]
    return now + (now - min(latest)) / len(latest) * remaining

"""A running study at a glance. Nothing here depends on what people answered."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache

from django.db.models import Count, F, QuerySet
from django.utils import timezone

from evaluation.design.flags import FLAGS
from evaluation.models import Participation, Study, Trial, TrialStimulus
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
    people = study.participations
    finishers = people.filter(stage=Stage.FINISHED)
    flagged = finishers.exclude(flags=[]).values_list("flags", flat=True)
    flags = Counter(flag for raised in flagged for flag in raised)
    return Monitor(
        progress=progress,
        conditions=_conditions(study),
        active=people.filter(state=State.WORKING, active_at__gt=now - ACTIVE_WITHIN).count(),
        stages=_stages(study),
        median_time=None if study.simulated else _median_time(finishers),
        expected_end=_expected_end(study, progress, now),
        flags={title: flags[flag] for flag, title in FLAGS.items() if flags[flag]},
    )


def _median_time(finishers: QuerySet[Participation]) -> timedelta | None:
    times = finishers.exclude(finished_at=None).annotate(took=F("finished_at") - F("started_at"))
    if not (count := times.count()):
        return None
    middle = times.order_by("took").values_list("took", flat=True)[
        (count - 1) // 2 : count // 2 + 1
    ]
    return sum(middle, timedelta()) / len(middle)


@lru_cache(maxsize=16)
def _block_contents(study_code: str, open_blocks: int) -> dict[str, dict[int, int]]:
    """By condition and block, the number of real trials. Blocks are added, and never change."""
    slots = TrialStimulus.objects.filter(
        trial__block__study__code=study_code, trial__role=Trial.Role.REAL
    )
    contents: dict[str, dict[int, int]] = defaultdict(dict)
    groups = slots.values_list("stimulus__condition__name", "trial__block").annotate(Count("pk"))
    for condition, block, trials in groups:
        contents[condition][block] = trials
    return contents


def _conditions(study: Study) -> list[tuple[str, int, int]]:
    done = list(study.participations.filter(state=State.COMPLETED).values_list("block", flat=True))
    on_a_budget = study.design.answer_budget and not study.is_draft
    contents = _block_contents(study.code, study.open_blocks) if done or on_a_budget else {}
    counted = {name: sum(trials.get(each, 0) for each in done) for name, trials in contents.items()}

    def planned(name: str) -> int:
        if on_a_budget:
            return sum(contents.get(name, {}).values())
        return study.open_answers_showing(name)

    return [(c.title, counted.get(c.name, 0), planned(c.name)) for c in study.conditions.all()]


def _stages(study: Study) -> list[tuple[str, int, int]]:
    design = study.design
    unused = {
        Stage.PRACTICE: not design.practice,
        Stage.COMPREHENSION: not design.comprehension,
        Stage.QUESTIONNAIRE: not design.questionnaire,
    }
    at, left = Counter[str](), Counter[str]()
    for stage, state, count in study.participations.values_list("stage", "state").annotate(
        Count("pk")
    ):
        at[stage] += count
        left[stage] += count * (state in _LEFT)
    rows, reached = [], at.total()
    for stage in Stage:
        if not unused.get(stage):
            rows.append((str(stage.label), reached, left[stage]))
        reached -= at[stage]
    return rows


def _expected_end(study: Study, progress: StudyProgress, now: datetime) -> datetime | None:
    completed = study.participations.filter(state=State.COMPLETED).order_by("-finished_at")
    latest = list(completed.values_list("started_at", flat=True)[:PACE_OF])
    if not (study.is_open and latest) or progress.filled:
        return None
    remaining = progress.blocks - progress.people[State.COMPLETED]
    return now + (now - min(latest)) / len(latest) * remaining

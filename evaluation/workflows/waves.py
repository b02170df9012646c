"""Moving a study from one wave to the next, or stopping it. Nobody sees the outcomes on the way."""

import pandas as pd
from django.db import transaction

from analysis.findings import counted
from analysis.plan import WAVE, WaveDecision
from analysis.waves import decide_wave
from evaluation.collection.claims import lock_study
from evaluation.core.bulk import turn
from evaluation.jobs.queue import submit_job
from evaluation.jobs.runner import RunningJob
from evaluation.models import Study
from evaluation.models.reports import WaveEnd
from evaluation.recruiting.launching import want_open_places
from evaluation.reports.answer_frame import answer_frame
from evaluation.reports.plans import study_plan
from evaluation.studies.blocks import in_turns, store_blocks
from evaluation.studies.launch import close_study
from evaluation.studies.materials import load_materials
from evaluation.studies.planning import PlannedTrial, Planner
from evaluation.studies.progress import study_progress
from evaluation.workflows.budget import budgeted_blocks

_RUNNING = (Study.State.OPEN, Study.State.PAUSED)


def sweep_waves() -> None:
    """A job for each wave that has filled. Rehearsals decide theirs as they go."""
    for study in Study.objects.filter(
        state__in=_RUNNING, simulated=False, wave_sizes__isnull=False
    ):
        if _is_due(study):
            with transaction.atomic():
                if _is_due(study := lock_study(study.pk)):
                    job = submit_job(project=study.project, kind="wave")
                    study.wave_ends.create(number=study.wave, job=job)


def run(running: RunningJob) -> None:
    end = WaveEnd.objects.get(job=running.job)
    running.report(0, f"Deciding what follows wave {end.number}")
    _decide_and_deal(end)
    with running.finishing():
        _move_on(end)


def pass_wave(study: Study) -> bool:
    """For a rehearsal whose wave is full. Reloads `study`, and says whether another has opened."""
    number = study.wave
    if study.wave_sizes:
        end, _ = study.wave_ends.get_or_create(number=number)
        _decide_and_deal(end)
        _move_on(end)
        study.refresh_from_db()
    return study.wave > number


def next_blocks(study: Study, answers: pd.DataFrame) -> list[list[PlannedTrial]]:
    """Of the wave after `study.wave`. `answers` are those that count so far."""
    if study.design.answer_budget:
        return budgeted_blocks(study, answers)
    return list(Planner(study.design, load_materials(study)).wave(study.wave + 1))


def _is_due(study: Study) -> bool:
    is_new = study.state in _RUNNING and not study.wave_ends.filter(number=study.wave).exists()
    return is_new and study_progress(study).filled


def _decide_and_deal(end: WaveEnd) -> None:
    """Safe to do twice: a decision that is recorded stands, and stored blocks are skipped."""
    study = Study.objects.get(pk=end.study_id)
    if study.state not in _RUNNING or study.wave != end.number:
        return
    if end.decision is None and not study_progress(study).filled:
        # Someone has stopped counting since it filled. Their replacement brings another job.
        end.delete()
        return
    answers = counted(answer_frame(study))
    answers = answers[answers[WAVE] <= end.number].reset_index(drop=True)
    if end.decision is None:
        _record(end, _decision(study, answers))
    if end.decision is None or end.stops:
        return
    for part in in_turns(next_blocks(study, answers), first=study.open_blocks + 1):
        with turn():
            store_blocks(lock_study(study.pk), part)


def _decision(study: Study, answers: pd.DataFrame) -> WaveDecision:
    if study.design.stops_early:
        return decide_wave(answers, study_plan(study))
    return WaveDecision(stops=study.wave == study.design.waves)


@transaction.atomic
def _record(end: WaveEnd, decision: WaveDecision) -> None:
    # A study that was closed meanwhile may have been read, and its analysis must not change.
    if lock_study(end.study_id).state in _RUNNING:
        WaveEnd.objects.filter(pk=end.pk, decision__isnull=True).update(
            decision=decision.model_dump()
        )
    end.refresh_from_db()


@transaction.atomic
def _move_on(end: WaveEnd) -> None:
    study = lock_study(end.study_id)
    if study.state not in _RUNNING or study.wave != end.number or end.decision is None:
        return
    if end.stops:
        close_study(study=study, actor=None)
        return
    study.wave += 1
    study.save(update_fields=["wave"])
    want_open_places(study)

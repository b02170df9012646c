"""Running a copy of a study with simulated raters."""

from collections.abc import Callable
from itertools import count

from django.db import transaction

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.core.bulk import ROWS_A_TURN
from evaluation.errors import Refused
from evaluation.jobs.queue import submit_job
from evaluation.jobs.runner import RunningJob
from evaluation.models import Job, Study
from evaluation.recruiting.launching import prepare_for_recruiter
from evaluation.studies.drafts import fitted_copy, save_draft
from evaluation.studies.launch import close_study, finish_launch, prepare_launch
from evaluation.studies.progress import study_progress
from evaluation.studies.recruiting_settings import recruiting_of, set_recruiting
from evaluation.workflows.paid_rehearsal import rehearsal_recruiting, run_on_simulator
from evaluation.workflows.simulated_crowd import Crowd, simulated_crowd
from evaluation.workflows.waves import pass_wave


def start_rehearsal(*, study: Study, recruiter: str = "", actor: Actor = COMMAND) -> Study:
    """Returns the copy, which goes through the study's own recruiter unless another is named.

    The study itself is untouched, and can still be launched. A large copy is a draft until its job
    launches it, so read it again once the job has ended.
    """
    study = Study.objects.get(pk=study.pk)
    if study.simulated:
        raise Refused("This study is itself a rehearsal. Rehearse the original, or a copy.")
    rehearsal = fitted_copy(study, f"{study.name[:180]} (simulated)")
    recruiting = rehearsal_recruiting(study, recruiter or recruiting_of(study).recruiter)
    with transaction.atomic():
        Study.objects.select_for_update().get(pk=study.pk)
        if under_way := study.rehearsals.filter(rehearsal_job__state__in=Job.UNFINISHED).first():
            return under_way
        rehearsal.simulated, rehearsal.rehearsal_of = True, study
        rehearsal.rehearsal_job = submit_job(project=study.project, kind="rehearse")
        save_draft(rehearsal)
        set_recruiting(rehearsal, recruiting, actor=None)
        audit(actor, "Started a rehearsal.", study, f"as study {rehearsal.pk}")
        # The job launches a large copy, so that this transaction stays short.
        return _launched(rehearsal) if rehearsal.planned_answers <= ROWS_A_TURN else rehearsal


def _launched(rehearsal: Study) -> Study:
    prepare = prepare_for_recruiter if recruiting_of(rehearsal).paid else prepare_launch
    return finish_launch(prepare(rehearsal), actor=None)


def run_rehearsal(running: RunningJob) -> None:
    study = Study.objects.get(rehearsal_job=running.job)
    if study.is_draft:
        running.report(0, "Dealing the trials")
        study = _launched(study)
    with simulated_crowd(study) as crowd:
        run = run_on_simulator if recruiting_of(study).paid else run_by_link
        run(study, crowd, running.report)
    with running.finishing():
        close_study(study=study, actor=None)


def run_by_link(study: Study, crowd: Crowd, report: Callable[[float, str], None]) -> None:
    blocks = study.planned_blocks
    # The same ids in the same order, so a rehearsal that was interrupted just continues.
    for number in count(1):
        finished = (progress := study_progress(study)).people["completed"]
        if progress.filled and not pass_wave(study):
            return
        if number > 2 * blocks + 10:
            raise Refused("The study did not fill: its rules exclude most simulated raters.")
        report(finished / blocks, f"Simulated rater {finished + 1} of {blocks}")
        crowd.rater(number).work(crowd.site, f"{study.entry_path}?id=simulated-{number}")

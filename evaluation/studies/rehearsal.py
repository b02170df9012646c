"""Running a copy of a study with simulated raters."""

from itertools import count

from django.db import transaction

from evaluation.errors import Refused
from evaluation.jobs.queue import submit_job
from evaluation.jobs.runner import RunningJob
from evaluation.models import Job, Study
from evaluation.studies.drafts import copy_study
from evaluation.studies.launch import close_study, launch_study
from evaluation.studies.progress import study_progress
from evaluation.studies.simulation import simulated_crowd


@transaction.atomic
def start_rehearsal(*, study: Study) -> Study:
    """Returns the copy. The study itself is untouched, and can still be launched."""
    study = Study.objects.select_for_update().get(pk=study.pk)
    if study.simulated:
        raise Refused("This study is itself a rehearsal. Rehearse the original, or a copy.")
    if under_way := study.rehearsals.filter(rehearsal_job__state__in=Job.UNFINISHED).first():
        return under_way
    rehearsal = copy_study(study=study, name=f"{study.name[:180]} (simulated)")
    rehearsal.simulated, rehearsal.rehearsal_of = True, study
    rehearsal.rehearsal_job = submit_job(project=study.project, kind="rehearse")
    rehearsal.save()
    return launch_study(study=rehearsal)


def run_rehearsal(running: RunningJob) -> None:
    study = Study.objects.get(rehearsal_job=running.job)
    blocks = study.planned_blocks
    with simulated_crowd(study) as crowd:
        # The same ids in the same order, so a rehearsal that was interrupted just continues.
        for number in count(1):
            finished = (progress := study_progress(study)).people["completed"]
            if progress.full:
                break
            if number > 2 * blocks + 10:
                raise Refused("The study did not fill: its rules exclude most simulated raters.")
            running.report(finished / blocks, f"Simulated rater {finished + 1} of {blocks}")
            crowd.rater(number).work(crowd.site, f"{study.entry_path}?id=simulated-{number}")
    with running.finishing():
        close_study(study=study)

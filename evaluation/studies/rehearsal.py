"""Running a copy of a study with simulated raters."""

from functools import cache
from itertools import count

import httpx
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.db import transaction

from evaluation.errors import Refused
from evaluation.jobs.child import TorchProcess
from evaluation.jobs.queue import submit_job
from evaluation.jobs.runner import RunningJob
from evaluation.models import Job, Study
from evaluation.studies.drafts import copy_study
from evaluation.studies.launch import close_study, launch_study
from hits.raters import SimulatedRater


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
    blocks = study.blocks.count()
    site = httpx.Client(
        transport=httpx.WSGITransport(WSGIHandler()),
        base_url=settings.PUBLIC_URL or "http://localhost",
    )
    with site, TorchProcess() as child:

        @cache
        def similarity(first: str, second: str) -> float:
            return float(child.call("similarity", first=first, second=second))

        # The same ids in the same order, so a rehearsal that was interrupted just continues.
        for number in count(1):
            running.report(
                min(number - 1, blocks) / blocks,
                f"Simulated rater {min(number, blocks)} of {blocks}",
            )
            rater = SimulatedRater(seed=f"{study.seed} {number}", similarity=similarity)
            if not rater.take_part(site, f"{study.entry_path}?id=simulated-{number}"):
                break
    with running.finishing():
        close_study(study=study)

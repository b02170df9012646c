"""Putting jobs in the queue, taking them out, and finding those that were lost."""

import logging
from datetime import timedelta

from celery import current_app
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from kombu.exceptions import OperationalError

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.errors import Refused
from evaluation.jobs.kinds import job_kind
from evaluation.models import Job, Project

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
RESEND_AFTER = timedelta(minutes=1)


def submit_job(*, project: Project, kind: str) -> Job:
    job = Job.objects.create(project=project, kind=kind)
    transaction.on_commit(lambda: _send(job))
    return job


@transaction.atomic
def cancel_job(*, job: Job, actor: Actor = COMMAND) -> bool:
    """Take the lease away, so that the worker cannot store a result. False if it had ended."""
    cancelled = Job.objects.filter(pk=job.pk, state__in=Job.UNFINISHED).update(
        state=Job.State.CANCELLED, lease=None, message="", finished_at=timezone.now()
    )
    if cancelled:
        audit(actor, "Cancelled the job.", job, job.kind)
    return bool(cancelled)


def withdraw_result(job: Job) -> None:
    """Before a result is deleted in turns. If that is interrupted, the job can be started again."""
    Job.objects.filter(pk=job.pk).update(
        state=Job.State.CANCELLED, lease=None, message="", finished_at=timezone.now()
    )


@transaction.atomic
def retry_job(*, job: Job, actor: Actor = COMMAND) -> None:
    stopped = Job.objects.filter(pk=job.pk, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    if not stopped.update(state=Job.State.QUEUED, attempts=0, progress=0, message=""):
        raise Refused("Only work that failed or was cancelled can be started again.")
    audit(actor, "Started the job again.", job, job.kind)
    transaction.on_commit(lambda: _send(job))


def sweep_jobs() -> None:
    """Requeue jobs whose worker died, and resend those whose message may be lost."""
    now = timezone.now()
    expired = Job.objects.filter(state=Job.State.RUNNING, lease_until__lt=now)
    expired.filter(attempts__gte=MAX_ATTEMPTS).update(
        state=Job.State.FAILED,
        lease=None,
        finished_at=now,
        message=f"The worker stopped {MAX_ATTEMPTS} times while doing this. "
        "Check the machine's memory, its disk and the database, then start it again.",
    )
    expired.update(state=Job.State.QUEUED, lease=None, resent_at=None, progress=0, message="")

    due = Q(resent_at=None) | Q(resent_at__lt=now - RESEND_AFTER)
    for job in list(Job.objects.filter(due, state=Job.State.QUEUED)):
        Job.objects.filter(pk=job.pk).update(resent_at=now)
        _send(job)


def _send(job: Job) -> None:
    try:
        current_app.send_task(
            "evaluation.tasks.run_job",
            args=[job.pk],
            queue=job_kind(job.kind).queue,
            ignore_result=True,
        )
    except OperationalError:
        logger.warning("The broker is not answering; %s waits for the next sweep.", job)

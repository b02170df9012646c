"""Running a job under a lease. Running the same job twice at once does its work once."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from threading import Event, Thread
from uuid import uuid4

from django.db import DatabaseError, connection, transaction
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from evaluation.errors import USER_ERRORS
from evaluation.jobs.kinds import JOB_KINDS
from evaluation.models import Job

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=30)
HEARTBEAT_SECONDS = 0.5


class LeaseLost(Exception):
    """The job was cancelled, or given to another worker."""


class RunningJob:
    """What a job's function is handed."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._mine = Job.objects.filter(pk=job.pk, lease=job.lease)
        self._latest = (0.0, "Starting")
        self._lost = Event()
        self._over = Event()

    def report(self, fraction: float, message: str) -> None:
        self._latest = (fraction, message)
        self.check()

    def check(self) -> None:
        if self._lost.is_set():
            raise LeaseLost

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """Store the result and mark the job done, both or neither."""
        with transaction.atomic():
            if not self.end(Job.State.DONE):
                raise LeaseLost
            yield

    def end(self, state: Job.State, message: str = "") -> bool:
        progress = 1 if state == Job.State.DONE else F("progress")
        return bool(
            self._mine.update(
                state=state,
                message=message,
                progress=progress,
                lease=None,
                finished_at=timezone.now(),
            )
        )

    @contextmanager
    def heartbeat(self) -> Iterator[None]:
        thread = Thread(target=self._renew_lease, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._over.set()
            thread.join()

    def _renew_lease(self) -> None:
        while not self._over.wait(HEARTBEAT_SECONDS):
            fraction, message = self._latest
            try:
                with transaction.atomic():
                    if not self._mine.update(
                        lease_until=timezone.now() + LEASE, progress=fraction, message=message
                    ):
                        self._lost.set()
            except DatabaseError:
                # The work goes on through a short outage; the next beat reconnects.
                connection.close()
        connection.close()


def run_job(job_id: int) -> None:
    now, lease = timezone.now(), uuid4()
    if not Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
        state=Job.State.RUNNING,
        lease=lease,
        lease_until=now + LEASE,
        started_at=now,
        attempts=F("attempts") + 1,
    ):
        return
    job = Job.objects.get(pk=job_id)
    job.lease = lease
    running = RunningJob(job)
    try:
        with running.heartbeat():
            import_string(JOB_KINDS[job.kind].function)(running)
        running.end(Job.State.DONE)
    except LeaseLost:
        pass
    except USER_ERRORS as error:
        running.end(Job.State.FAILED, str(error))
    except Exception as error:
        logger.exception("%s failed", job)
        running.end(
            Job.State.FAILED,
            f"Something unexpected went wrong ({type(error).__name__}). "
            "The server's log has the details.",
        )

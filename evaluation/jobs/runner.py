"""Running a job under a lease. Running the same job twice at once does its work once."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from threading import Event, Thread
from uuid import uuid4

from django.db import Error, InterfaceError, OperationalError, connection, transaction
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from evaluation.core.bulk import turn
from evaluation.errors import USER_ERRORS
from evaluation.jobs.kinds import job_kind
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
        self.met_outage = False

    def report(self, fraction: float, message: str) -> None:
        self._latest = (fraction, message)
        self.check()

    def check(self) -> None:
        if self._lost.is_set():
            raise LeaseLost

    @contextmanager
    def turn(self) -> Iterator[None]:
        """A short transaction that stores a part of the result, if the job is still ours."""
        with turn():
            if not self._mine.update(lease_until=timezone.now() + LEASE):
                raise LeaseLost
            yield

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
            self._beat()
        self._beat()  # The work may have stopped because the database has just gone.
        connection.close()

    def _beat(self) -> None:
        fraction, message = self._latest
        try:
            with transaction.atomic():
                if not self._mine.update(
                    lease_until=timezone.now() + LEASE, progress=fraction, message=message
                ):
                    self._lost.set()
        except Error:
            # The work goes on through a short outage; the next beat reconnects.
            self.met_outage = True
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
            import_string(job_kind(job.kind).function)(running)
        running.end(Job.State.DONE)
    except LeaseLost:
        pass
    except Exception as error:
        if running.met_outage or isinstance(error, OperationalError | InterfaceError):
            # Not the job's fault. Its lease runs out, and the sweep queues it again.
            logger.warning("%s lost the database, and will start again: %r", job, error)
            connection.close()
        else:
            running.end(Job.State.FAILED, _explained(job, error))


def _explained(job: Job, error: Exception) -> str:
    if isinstance(error, USER_ERRORS):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The server's disk is full. Free some space, then start this again."
    logger.exception("%s failed", job)
    return (
        f"Something unexpected went wrong ({type(error).__name__}). "
        "The server's log has the details."
    )

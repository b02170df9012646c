import errno
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.conf import settings
from django.db import OperationalError, connection
from django.utils import timezone

from evaluation.core.projects import project_named
from evaluation.errors import Refused
from evaluation.jobs.child import TorchProcess
from evaluation.jobs.queue import cancel_job, retry_job, submit_job, sweep_jobs
from evaluation.jobs.runner import run_job
from evaluation.models import Job, Project
from tests.support.programs import eventually

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def job_doing(monkeypatch):
    def submit(function):
        monkeypatch.setitem(settings.JOB_KINDS, "test", ("any", "default"))
        monkeypatch.setattr("evaluation.jobs.runner.import_string", lambda _: function)
        return submit_job(project=project_named(), kind="test")

    return submit


def store_result(running):
    with running.finishing():
        Project.objects.create(name=f"result {Project.objects.count()}")


def results():
    return Project.objects.filter(name__startswith="result").count()


def after_running(job):
    run_job(job.pk)
    job.refresh_from_db()
    return job


def test_a_message_delivered_twice_does_the_work_once(job_doing):
    job = after_running(after_running(job_doing(store_result)))
    assert (job.state, job.attempts, results()) == ("done", 1, 1)


def test_progress_reaches_the_row_and_a_cancel_reaches_the_work(job_doing):
    def work(running):
        running.report(0.5, "Halfway")
        eventually(Job.objects.filter(progress=0.5, message="Halfway").exists)
        cancel_job(job=running.job)
        eventually(running.check, seconds=30)

    with patch("evaluation.jobs.runner.logger") as log:
        assert after_running(job_doing(work)).state == "cancelled"
    log.exception.assert_not_called()


def test_a_worker_that_lost_its_lease_stores_nothing(job_doing):
    def work(running):
        Job.objects.update(state="queued", lease=None)
        store_result(running)

    assert (after_running(job_doing(work)).state, results()) == ("queued", 0)


@pytest.mark.parametrize(("attempts", "state"), [(1, "queued"), (3, "failed")])
def test_the_sweep_requeues_a_dead_workers_job_but_not_for_ever(job_doing, attempts, state):
    job = job_doing(store_result)
    now = timezone.now()
    Job.objects.update(state="running", attempts=attempts, lease_until=now + timedelta(minutes=1))
    sweep_jobs()
    assert Job.objects.get().state == "running"

    Job.objects.update(lease_until=now)
    sweep_jobs()
    job.refresh_from_db()
    assert job.state == state


def test_a_refusal_is_shown_and_the_job_can_start_again(job_doing):
    def work(running):
        if not Project.objects.filter(name="ready").exists():
            raise Refused("Not ready.")

    job = after_running(job_doing(work))
    assert (job.state, job.message) == ("failed", "Not ready.")
    project_named("ready")
    retry_job(job=job)
    assert after_running(job).state == "done"


def test_a_crash_while_storing_leaves_nothing_half_stored(job_doing):
    def work(running):
        with running.finishing():
            Project.objects.create(name="result")
            raise ZeroDivisionError

    assert (after_running(job_doing(work)).state, results()) == ("failed", 0)


def once_its_lease_runs_out(job):
    Job.objects.update(lease_until=timezone.now())
    sweep_jobs()
    return after_running(job)


def test_a_job_that_loses_the_database_starts_again_by_itself(job_doing):
    def work(running):
        if running.job.attempts == 1:
            raise OperationalError("server closed the connection unexpectedly")
        store_result(running)

    job = once_its_lease_runs_out(after_running(job_doing(work)))
    assert (job.state, job.attempts, results()) == ("done", 2, 1)


@pytest.mark.postgres
def test_an_outage_that_the_work_reports_as_another_error_is_still_an_outage(job_doing):
    def work(running):
        if running.job.attempts == 1:
            eventually(Job.objects.filter(message="Starting").exists)
            connection.cursor().execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
            raise Refused("The site answered with status 500.")
        store_result(running)

    job = once_its_lease_runs_out(after_running(job_doing(work)))
    assert (job.state, job.attempts, results()) == ("done", 2, 1)


def test_a_full_disk_is_named(job_doing):
    def work(running):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert "disk is full" in after_running(job_doing(work)).message


def test_a_killed_torch_process_is_reported():
    with TorchProcess() as child, pytest.raises(Refused, match="exit status -9"):
        child.call("similarity", first="a", second="b", progress=lambda *_: child._process.kill())

"""Celery's entry points. Each is safe to run twice."""

from celery import shared_task
from django.core.cache import cache

from evaluation.collection.claims import release_expired_blocks
from evaluation.jobs import queue, runner
from evaluation.recruiting.sweep import sweep_recruiting
from evaluation.stimuli.sets import purge_abandoned_sets
from evaluation.workflows.privacy import forget_expired_ids
from evaluation.workflows.waves import sweep_waves

SWEPT = "swept"  # `serve` shares its cache with its workers, and so can tell `doctor`.


@shared_task
def run_job(job_id: int) -> None:
    runner.run_job(job_id)


@shared_task
def sweep() -> None:
    queue.sweep_jobs()
    release_expired_blocks()
    sweep_waves()
    sweep_recruiting()
    cache.set(SWEPT, True, timeout=60)


@shared_task
def forget_ids() -> None:
    forget_expired_ids()
    purge_abandoned_sets()

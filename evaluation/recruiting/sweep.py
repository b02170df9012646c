"""Handing each paid study that has something due to a worker."""

import logging
from datetime import timedelta

from celery import shared_task
from django.utils import timezone
from kombu.exceptions import OperationalError

from evaluation.models.recruiting import Recruitment
from evaluation.recruiting.periodic_sync import sync_recruitment

logger = logging.getLogger(__name__)

RESEND_AFTER = timedelta(minutes=1)


@shared_task(name="evaluation.tasks.tend_recruitment")
def sync_in_a_worker(recruitment_id: int) -> None:
    sync_recruitment(recruitment_id)


def sweep_recruiting() -> None:
    """Leaves out rehearsals, which sync in the process that runs their simulator."""
    now = timezone.now()
    due = Recruitment.objects.filter(due_at__lte=now, lease_until__lte=now, study__simulated=False)
    for pk in list(due.values_list("pk", flat=True)):
        if due.filter(pk=pk).update(due_at=now + RESEND_AFTER):
            try:
                sync_in_a_worker.delay(pk)
            except OperationalError:
                logger.warning("The broker is not answering; payments wait for a later sweep.")
                return

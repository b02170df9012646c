import os

from celery import Celery
from django.conf import settings

from evaluation.errors import Refused

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studyplatform.settings")

app = Celery("studyplatform")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# Tasks are sent from many threads, and each has to find this app.
app.set_default()


def require_broker() -> None:
    if settings.EMBEDDED_JOBS:
        raise Refused(
            "Set CELERY_BROKER_URL, for example to redis://localhost:6379/0. Without it, "
            "`studyplatform serve` runs the jobs itself."
        )

from typing import Any

from evaluation.management.base import StudyplatformCommand
from studyplatform.celery import app, require_broker


class Command(StudyplatformCommand):
    help = "Have the workers requeue lost jobs and free abandoned blocks, every few seconds."

    def handle(self, **options: Any) -> None:
        require_broker()
        app.start(["beat"])

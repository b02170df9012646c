import os
from argparse import ArgumentParser
from typing import Any

from evaluation.errors import Refused
from evaluation.jobs.kinds import QUEUES
from evaluation.management.base import StudyplatformCommand
from studyplatform.celery import app, require_broker


class Command(StudyplatformCommand):
    help = "Run jobs from the broker in CELERY_BROKER_URL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=QUEUES, help="serve only this queue")
        parser.add_argument("--jobs", type=int, default=3, metavar="N", help="how many at once")

    def handle(self, queue: str | None, jobs: int, **options: Any) -> None:
        require_broker()
        if jobs < 1:
            raise Refused("--jobs must be at least 1.")
        # Threads are enough: the heavy work is in a child process of its own.
        app.worker_main(
            [
                "worker",
                # Two on one machine need different names to be told apart.
                f"--hostname=worker-{os.getpid()}@%h",
                "--pool=threads",
                f"--concurrency={jobs}",
                f"--queues={queue or ','.join(QUEUES)}",
                "--without-mingle",
                "--without-gossip",
            ]
        )

from dataclasses import dataclass

from django.conf import settings

# Each queue, and how many jobs the embedded server runs from it at once. Training has its
# own, so that hours of it never delay short work.
QUEUES = {"default": 2, "training": 1}


@dataclass(frozen=True)
class JobKind:
    function: str
    queue: str


def job_kind(name: str) -> JobKind:
    return JobKind(*settings.JOB_KINDS[name])

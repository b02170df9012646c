from typing import Any

from evaluation.management.base import StudyplatformCommand, wait_for
from evaluation.management.study.status import show_status
from evaluation.models import Study
from evaluation.studies.rehearsal import start_rehearsal

HELP = "run a copy with simulated raters"


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    rehearsal = start_rehearsal(study=study)
    assert rehearsal.rehearsal_job
    wait_for(rehearsal.rehearsal_job)
    rehearsal.refresh_from_db()
    show_status(command, rehearsal)

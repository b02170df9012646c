from typing import Any

from evaluation.management.base import StudyplatformCommand
from evaluation.management.study.status import show_status
from evaluation.models import Study
from evaluation.studies.launch import resume_study

HELP = "open a paused study again"


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    show_status(command, resume_study(study=study))

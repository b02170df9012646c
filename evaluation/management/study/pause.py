from typing import Any

from evaluation.management.base import StudyplatformCommand
from evaluation.management.study.status import show_status
from evaluation.models import Study
from evaluation.studies.launch import pause_study

HELP = "let nobody new start for now"


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    show_status(command, pause_study(study=study))

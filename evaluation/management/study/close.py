from typing import Any

from evaluation.management.base import StudyplatformCommand
from evaluation.management.study.status import show_status
from evaluation.models import Study
from evaluation.studies.launch import close_study

HELP = "let nobody new start, for good"


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    show_status(command, close_study(study=study))

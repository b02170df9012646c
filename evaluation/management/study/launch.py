from typing import Any

from evaluation.management.base import StudyplatformCommand
from evaluation.management.study.status import show_status
from evaluation.models import Study
from evaluation.studies.launch import launch_study

HELP = "freeze a draft and open its link"


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    show_status(command, launch_study(study=study))

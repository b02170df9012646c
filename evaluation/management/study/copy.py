from typing import Any

from evaluation.management.base import StudyplatformCommand
from evaluation.management.study.status import show_status
from evaluation.models import Study
from evaluation.studies.drafts import copy_study

HELP = "make a new draft with the same design"


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    show_status(command, copy_study(study=study, name=f"Copy of {study.name}"))

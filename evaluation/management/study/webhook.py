from typing import Any

from evaluation.management.base import StudyplatformCommand
from evaluation.models import Study
from evaluation.recruiting.webhooks import subscribe
from evaluation.studies.recruiting_settings import recruiting_of

HELP = "ask its recruiter to tell this site of changes, once for the whole account"


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    address = subscribe(study=study)
    command.show(
        {"webhook": address}, f"{recruiting_of(study).label} will send changes to {address}"
    )

from typing import Any

from evaluation.core.audit import COMMAND, audit_download
from evaluation.management.base import StudyplatformCommand
from evaluation.models import Study
from evaluation.reports.plans import preregistration

HELP = "print the analysis plan as a preregistration, in Markdown"


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    text = preregistration(study)
    audit_download(COMMAND, "the preregistration", study)
    command.show({"study": study.pk, "frozen": not study.is_draft, "preregistration": text}, text)

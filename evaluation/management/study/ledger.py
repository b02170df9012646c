from typing import Any

from evaluation.core.audit import COMMAND, audit_download
from evaluation.management.base import StudyplatformCommand
from evaluation.models import Study
from evaluation.recruiting.ledger import ledger_csv, ledger_rows
from evaluation.studies.recruiting_settings import require_paid

HELP = "print everything asked of the recruiter, as CSV"


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    recruitment = require_paid(study)
    data = {"study": study.pk, "ledger": ledger_rows(recruitment)}
    audit_download(COMMAND, "the ledger", study)
    command.show(data, "".join(ledger_csv(recruitment)))

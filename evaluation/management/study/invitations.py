from typing import Any

from evaluation.addresses import site_address
from evaluation.management.base import StudyplatformCommand
from evaluation.models import Study
from evaluation.recruiting.invitations import invitation_links, invitations_csv

HELP = "print its single-use links, as CSV"


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    data = {"study": study.pk, "invitations": invitation_links(study, site_address())}
    command.show(data, "".join(invitations_csv(study, site_address())))

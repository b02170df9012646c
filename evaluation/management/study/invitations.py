from argparse import ArgumentParser
from typing import Any

from evaluation.core.addresses import site_address
from evaluation.core.audit import COMMAND, audit_download
from evaluation.management.base import StudyplatformCommand
from evaluation.models import Study
from evaluation.recruiting.invitations import (
    invitation_links,
    invitations_csv,
    revoke_invitations,
    revoked_invitations,
)

HELP = "print its single-use links, as CSV"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--revoke",
        nargs="+",
        action="extend",
        metavar="NUMBER",
        help="first make these admit nobody",
    )


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    if options["revoke"]:
        revoke_invitations(study=study, numbers=options["revoke"])
    links = invitation_links(study, site_address())
    data = {"study": study.pk, "invitations": links, "revoked": revoked_invitations(study)}
    audit_download(COMMAND, "the invitations", study)
    command.show(data, "".join(invitations_csv(study, site_address())))

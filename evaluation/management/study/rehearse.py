from argparse import ArgumentParser
from typing import Any

from evaluation.design.recruiting import LINK
from evaluation.management.base import StudyplatformCommand, wait_for
from evaluation.management.study.status import show_status
from evaluation.models import Study
from evaluation.workflows.rehearsal import start_rehearsal
from hits.catalog import RECRUITERS

HELP = "run a copy with simulated raters, at no cost"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--recruiter",
        choices=[*RECRUITERS, LINK],
        help="whose simulator to go through; the study's own by default",
    )


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    rehearsal = start_rehearsal(study=study, recruiter=options["recruiter"] or "")
    assert rehearsal.rehearsal_job
    wait_for(rehearsal.rehearsal_job)
    rehearsal.refresh_from_db()
    show_status(command, rehearsal)

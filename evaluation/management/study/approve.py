from argparse import ArgumentParser
from typing import Any

from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand
from evaluation.management.study.payments import changeable, show_payments
from evaluation.models import Study
from evaluation.recruiting.review import approve, finished_and_waiting, people_named

HELP = "pay people their reward"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("people", nargs="*", metavar="PERSON", help="a pseudonym or submission id")
    parser.add_argument("--finished", action="store_true", help="all who finished and await review")


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    recruitment = changeable(study)
    if not (options["people"] or options["finished"]):
        raise Refused("Name the people to approve, or add --finished.")
    people = people_named(recruitment, options["people"])
    if options["finished"]:
        people += finished_and_waiting(recruitment)
    show_payments(command, study, approve(recruitment=recruitment, people=people))

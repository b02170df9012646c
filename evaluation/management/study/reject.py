from argparse import ArgumentParser
from typing import Any

from evaluation.management.base import StudyplatformCommand
from evaluation.management.study.payments import changeable, one_person, show_payments
from evaluation.models import Study
from evaluation.recruiting.review import reject

HELP = "refuse one person their reward, for good"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("person", help="a pseudonym or submission id")
    parser.add_argument("--reason", required=True, help="they will read it")
    parser.add_argument(
        "--category", default="", help="Prolific's grounds; by default, what their flags suggest"
    )


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    recruitment = changeable(study)
    person = one_person(recruitment, options["person"])
    reject(
        recruitment=recruitment,
        person=person,
        reason=options["reason"],
        category=options["category"],
    )
    show_payments(command, study, 1)

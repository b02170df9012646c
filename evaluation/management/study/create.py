from argparse import ArgumentParser
from typing import Any

from evaluation.management.base import StudyplatformCommand, record
from evaluation.management.study.status import show_status
from evaluation.models import ExplanationSet, Study
from evaluation.studies.drafts import create_study

HELP = "make a draft"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--explanations", type=int)
    parser.add_argument("--raters", type=int)
    parser.add_argument("--block-size", type=int)


def run(command: StudyplatformCommand, _: None, options: dict[str, Any]) -> Study:
    explanations = record(ExplanationSet, options["explanations"])
    study = create_study(
        explanations=explanations,
        name=explanations.name,
        raters=options["raters"],
        block_size=options["block_size"],
    )
    show_status(command, study)
    return study

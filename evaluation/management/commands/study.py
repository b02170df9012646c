from argparse import ArgumentParser
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import evaluation.management.study
from evaluation.management.base import StudyplatformCommand, add_json_flag, record
from evaluation.models import Study

# Each has HELP and run(command, study, options), and may have add_arguments(parser).
ACTIONS = {
    module.name: import_module(f"evaluation.management.study.{module.name}")
    for module in iter_modules(evaluation.management.study.__path__)
}


class Command(StudyplatformCommand):
    help = "Create, launch, rehearse, watch and report a study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        subparsers = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
        for name, action in ACTIONS.items():
            own = subparsers.add_parser(
                name, help=action.HELP, description=action.HELP, allow_abbrev=False
            )
            if name != "create":
                own.add_argument("study", type=int, help="the study's id")
            if hasattr(action, "add_arguments"):
                action.add_arguments(own)
            add_json_flag(own)

    def handle(self, action: str, **options: Any) -> None:
        study = record(Study, options["study"]) if "study" in options else None
        ACTIONS[action].run(self, study, options)

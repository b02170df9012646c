from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File

from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand, record
from evaluation.management.study.status import show_status
from evaluation.models import ExplanationSet, Study
from evaluation.stimuli.imported_explanations import import_explanations
from evaluation.stimuli.media.sources import MediaSource
from evaluation.stimuli.tables import staged_table
from evaluation.studies.extension import check_extendable, plan_extension
from evaluation.studies.recruiting_settings import parse_amount
from evaluation.workflows.extension import describe_extension, extend_study, extension_cost
from hits.money import to_decimal

HELP = "add raters or items to a launched study; without --reason, only show what that means"


def add_arguments(parser: ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--raters", type=int, default=0, metavar="N", help="more for every item")
    what.add_argument(
        "--stimuli",
        type=lambda text: int(text) if text.isdecimal() else Path(text),
        metavar="FILE|ID",
        help="a table like the study's own, or a set's id; its new items are added",
    )
    parser.add_argument("--reason", default="", help="the report prints it")
    parser.add_argument("--confirm", metavar="COST", help="with a recruiter, allow spending this")


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    check_extendable(study)
    stimuli = None if options["stimuli"] is None else _stimuli(study, options["stimuli"])
    extension = plan_extension(study, raters=options["raters"], stimuli=stimuli)
    cost, meaning = extension_cost(extension), " ".join(describe_extension(extension))
    confirmed = parse_amount(options["confirm"]) if options["confirm"] and cost else 0
    if not options["reason"].strip() or confirmed != cost:
        confirm = f" and --confirm {to_decimal(cost)}" if cost else ""
        raise Refused(f"Not extended. {meaning} To go ahead, give a --reason{confirm}.")
    study = extend_study(extension=extension, reason=options["reason"], confirmed=confirmed)
    (command.stderr if command.as_json else command.stdout).write(meaning, str)
    show_status(command, study)


def _stimuli(study: Study, source: Path | int) -> ExplanationSet:
    if isinstance(source, int):
        return record(ExplanationSet, source)
    with source.open("rb") as opened:
        table, project = File(opened), study.project
        if not study.explanations.is_table:
            return import_explanations(project=project, file=table)
        with staged_table(project=project, file=table, source=MediaSource(beside=source)) as staged:
            return staged.publish()

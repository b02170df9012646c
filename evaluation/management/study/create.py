from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.core.projects import DEFAULT_PROJECT, project_for_import
from evaluation.design.presets import TASKS
from evaluation.design.study import Design
from evaluation.management.base import StudyplatformCommand, record
from evaluation.management.study import launch
from evaluation.management.study.status import show_status
from evaluation.models import ExplanationSet
from evaluation.stimuli.imported_explanations import describe_import
from evaluation.stimuli.tables import describe_table
from evaluation.studies.gallery import examples
from evaluation.studies.study_file import create_from_settings, read_study_file

HELP = "make a draft from a study file, an example or the paper's preset; flags override the file"
_TABLES = {"explanations": "explanations", "stimuli": "any table of stimuli"}
_NUMBERS = (
    "raters",
    "block_size",
    "waves",
    "sample_items",
    "answer_budget",
    "practice",
    "checks",
    "lease_minutes",
    "seed",
)


def add_arguments(parser: ArgumentParser) -> None:
    start = parser.add_mutually_exclusive_group()
    start.add_argument("file", nargs="?", type=Path, metavar="study.toml")
    start.add_argument("--example", choices=examples(), help="a published design, with stimuli")
    tables = parser.add_mutually_exclusive_group()
    for flag, what in _TABLES.items():
        tables.add_argument(
            f"--{flag}",
            type=lambda text: int(text) if text.isdecimal() else Path(text),
            metavar="FILE|ID",
            help=f"{what} to import, or a set's id; the newest set by default",
        )
    parser.add_argument("--pairs", type=Path, metavar="FILE", help="your own list of pairs")
    parser.add_argument("--name")
    parser.add_argument("--task", choices=TASKS)
    parser.add_argument(
        "--conditions", type=lambda text: text.split(","), metavar="A,B", help="all by default"
    )
    parser.add_argument("--baseline", help="the first condition by default")
    parser.add_argument("--foil-share", type=float, metavar="SHARE", help="of false topics")
    for name in _NUMBERS:
        field = Design.model_fields[name]
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            type=int,
            metavar="N",
            help=f"{(field.title or name).lower()} (default {field.default})",
        )
    parser.add_argument("--launch", action="store_true", help="open it at once, by link")
    parser.add_argument("--project", default=DEFAULT_PROJECT, help="where an imported table goes")


def run(command: StudyplatformCommand, _: None, options: dict[str, Any]) -> None:
    settings = read_study_file(options["file"]) if options["file"] else {}
    if options["example"]:
        settings = examples()[options["example"]].settings()
    flags = (*_TABLES, "pairs", "name", "task", "conditions", "baseline", "foil_share", *_NUMBERS)
    if any(options[flag] is not None for flag in _TABLES):
        settings = {name: value for name, value in settings.items() if name not in _TABLES}
    settings |= {name: options[name] for name in flags if options[name] is not None}
    if not settings.keys() & _TABLES:
        settings["explanations"] = record(ExplanationSet, None).pk
    with project_for_import(options["project"]) as project:
        study = create_from_settings(project=project, settings=settings)
    if any(isinstance(settings.get(table), Path) for table in _TABLES):
        describe = describe_table if study.explanations.is_table else describe_import
        understood = "\n".join(describe(study.explanations))
        (command.stderr if command.as_json else command.stdout).write(understood, str)
    if options["launch"]:
        launch.run(command, study, {"confirm": None, "pilot": False})
    else:
        show_status(command, study)

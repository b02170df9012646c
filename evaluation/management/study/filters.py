from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from evaluation.management.base import StudyplatformCommand
from evaluation.models import Study
from evaluation.recruiting.checklist import find_filters

HELP = "list Prolific's filters and their values, for `study recruit --filters`"
_VALUES_SHOWN = 6


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("word", nargs="?", default="", help="only filters that mention it")


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    found = find_filters(study, options["word"])
    lines = []
    for each in found:
        shown = each.values if options["word"] else each.values[:_VALUES_SHOWN]
        more = " | …" * (len(shown) < len(each.values))
        lines.append(f"{each.name} = {' | '.join(shown) or 'ID'}{more}  ({each.title})")
    text = "\n".join(lines) or f"No filter mentions {options['word']!r}."
    command.show({"filters": [asdict(each) for each in found]}, text)

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.management.base import StudyplatformCommand
from evaluation.models import Study
from evaluation.reports.downloads import write_downloads
from evaluation.reports.results import study_table8
from evaluation.studies.progress import study_progress

HELP = "print Table 8, and write it beside the raw answers"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="for the files")


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    folder = write_downloads(study, options["out"])
    table = study_table8(study)
    command.show(
        {
            "study": study.pk,
            "answers": study_progress(study).counted_answers,
            "simulated": study.simulated,
            "report": str(folder),
            "table8": table.to_records(),
            "notes": table.notes,
        },
        f"{table.to_text()}\nThe files are in {folder}",
    )

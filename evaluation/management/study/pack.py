from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.core.audit import COMMAND, audit_download
from evaluation.management.base import StudyplatformCommand, progress_bar
from evaluation.management.study.report import add_look_flag
from evaluation.models import Study
from evaluation.reports.downloads import StudyReport, default_folder, write_files
from evaluation.reports.looks import look_now
from evaluation.reports.pack import PDF

HELP = "write the reviewer pack: methods, datasheet, checklist, pay, demographics and screens"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="for the files")
    add_look_flag(parser)


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    if options["look_now"]:
        look_now(study=study)
    with progress_bar() as progress:
        files = StudyReport(study, progress=progress).pack
    folder = write_files(files, options["out"] or default_folder(study) / "reviewer-pack")
    audit_download(COMMAND, "the reviewer pack", study)
    command.show(
        {"study": study.pk, "pack": str(folder / PDF), "files": list(files)},
        f"The reviewer pack is {folder / PDF}, beside its LaTeX, Markdown and screens.",
    )

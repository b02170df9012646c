from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.core.audit import COMMAND, audit_download
from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand
from evaluation.models import Study
from evaluation.studies.study_file import study_writers

HELP = "write study.toml, its tables and any media"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="study-ID by default")


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    folder = options["out"] or Path(f"study-{study.pk}")
    files = {folder / name: write for name, write in study_writers(study).items()}
    if taken := [path for path in files if path.exists()]:
        raise Refused(f"{taken[0]} already exists. Choose another folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, write in files.items():
        with path.open("wb") as file:
            write(file)
    audit_download(COMMAND, "the study's files", study)
    names = [str(path) for path in files]
    command.show({"study": study.pk, "files": names}, f"Wrote {' and '.join(names)}")

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils import timezone

from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand, add_json_flag
from studyplatform.backups.writing import write_backup


class Command(StudyplatformCommand):
    help = "Write the database, stored files and secret key to one file. Studies may stay open."
    # A backup that is made just after an upgrade should hold the data as it was before.
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", type=Path, nargs="?", default=Path(), help="a new file, or a folder for one"
        )
        add_json_flag(parser)

    def handle(self, file: Path, **options: Any) -> None:
        if file.is_dir():
            file /= f"studyplatform-{timezone.now():%Y%m%d-%H%M%S}.zip"
        elif not (file.suffix or file.exists()):
            # Otherwise a daily backup would write a file of that name once, and then fail.
            raise Refused(f"There is no folder {file}. Create it first, or name a .zip file.")
        manifest = write_backup(file)
        summary = manifest.summary()
        for name in manifest.deleted_files:
            self.stderr.write(f"{name} was deleted meanwhile, and is not in the backup.", str)
        self.show(
            {"backup": str(file.resolve()), **summary},
            f"Wrote {file}, with {summary['answers']:,} answers and {summary['files']:,} files.\n"
            "It holds people's ids and the secret key. Keep it private, and on another machine.",
        )

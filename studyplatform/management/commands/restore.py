from argparse import ArgumentParser
from datetime import timedelta
from pathlib import Path
from typing import Any

from evaluation.management.base import StudyplatformCommand, add_json_flag
from evaluation.models.recruiting import Recruitment
from evaluation.recruiting.records import RECORD_LAG
from studyplatform.backups.restoring import restore_backup


class Command(StudyplatformCommand):
    help = "Fill an empty installation from a backup of this release or an earlier one."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="made by `studyplatform backup`")
        add_json_flag(parser)

    def handle(self, file: Path, **options: Any) -> None:
        summary = restore_backup(file).summary()
        lines = [
            f"Restored {summary['answers']:,} answers and {summary['files']:,} files, "
            f"as of {summary['created']}.",
            "Start or restart the server and any workers, then run `studyplatform doctor`.",
        ]
        if Recruitment.objects.filter(due_at__isnull=False, study__simulated=False).exists():
            lines.append(
                "Stop the installation that this came from: two of them could pay twice. Paid "
                f"studies wait {RECORD_LAG // timedelta(minutes=1)} minutes, for the recruiter's "
                "records to catch up."
            )
        self.show(summary, "\n".join(lines))

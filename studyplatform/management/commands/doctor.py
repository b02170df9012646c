from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand, add_json_flag
from studyplatform.doctor.checks import all_checks
from studyplatform.doctor.findings import examine


class Command(StudyplatformCommand):
    help = "Check the database, broker, workers, storage, public address and recruiters."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--timeout", type=int, default=20, metavar="SECONDS", help="for all checks together"
        )
        add_json_flag(parser)

    def handle(self, timeout: int, **options: Any) -> None:
        if not 1 <= timeout <= 3600:
            raise Refused("--timeout must be from 1 to 3600 seconds.")
        findings, lines = examine(all_checks(), timeout), []
        for name, finding in findings.items():
            lines.append(f"{finding.status:8}{name:11}{finding.detail}")
            if finding.fix:
                lines.append(f"{'':19}Fix: {finding.fix}")
        failed = [name for name, finding in findings.items() if finding.status == "failed"]
        checks = {name: asdict(finding) for name, finding in findings.items()}
        self.show({"ok": not failed, "checks": checks}, "\n".join(lines))
        if failed:
            raise Refused(f"These checks failed: {', '.join(failed)}.")

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.report.formats import to_text
from evaluation.core.audit import COMMAND, audit_download
from evaluation.management.base import StudyplatformCommand, progress_bar
from evaluation.models import Study
from evaluation.reports.downloads import REPORT, StudyReport
from evaluation.reports.looks import look_now

HELP = "print the results, and write the report, its tables and the replication archive"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="for the files")
    parser.add_argument("--all-pairs", action="store_true", help="compare every pair of conditions")
    add_look_flag(parser)


def add_look_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--look-now",
        action="store_true",
        help="see the outcomes of a running study; its report will list this as a deviation",
    )


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    if options["look_now"]:
        look_now(study=study)
    with progress_bar() as progress:
        report = StudyReport(study, all_pairs=options["all_pairs"], progress=progress)
        data = write_report(report, options["out"])
    where = f"The report is {data['report']}, beside its other files."
    command.show(data, f"{to_text(report.document)}\n\n{where}")


def write_report(report: StudyReport, folder: Path | None) -> dict[str, Any]:
    """Writes the files, and returns the JSON that the command and the Python interface give."""
    folder = report.write(folder)
    audit_download(COMMAND, "the report", report.study)
    return {
        "study": report.study.pk,
        **report.findings.to_json(),
        "report": str(folder / REPORT),
        "notes": report.record.notes,
        "deviations": report.record.deviations,
    }

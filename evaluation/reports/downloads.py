"""The files that a study gives, for the admin and the command alike."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from analysis.export import csv_lines
from evaluation.errors import Refused
from evaluation.models import Participation, Study
from evaluation.reports.results import study_table8
from evaluation.studies.answer_frame import answer_frame


@dataclass(frozen=True)
class Download:
    title: str
    content_type: str
    lines: Callable[[Study], Iterable[str]]


def _source(study: Study) -> str:
    return "simulated" if study.simulated else "person"


def _answer_lines(study: Study) -> Iterable[str]:
    """Everyone's answers, counted or not."""
    answers = answer_frame(study)
    answers["counted"] = (answers["status"] == Participation.State.COMPLETED).astype(int)
    answers["source"] = _source(study)
    cells = answers.astype(object).where(answers.notna(), None)
    return csv_lines(list(answers.columns), cells.itertuples(index=False))


DOWNLOADS = {
    "table8.csv": Download("Table 8 (CSV)", "text/csv", lambda s: [study_table8(s).to_csv()]),
    "table8.tex": Download("Table 8 (LaTeX)", "text/x-tex", lambda s: [study_table8(s).to_latex()]),
    "answers.csv": Download("Raw answers", "text/csv", _answer_lines),
    "design.json": Download("Frozen design", "application/json", lambda s: [s.frozen.document]),
}


def check_has_results(study: Study) -> None:
    if study.is_draft:
        rehearsal = study.rehearsals.first()
        raise Refused(
            f"Study {study.pk} is not launched, so it has no results. "
            + (f"Its rehearsal is study {rehearsal.pk}." if rehearsal else "Launch or rehearse it.")
        )


def write_downloads(study: Study, folder: Path | None = None) -> Path:
    check_has_results(study)
    folder = (folder or settings.HOME / "reports" / f"study-{study.pk}").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for name, download in DOWNLOADS.items():
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            file.writelines(download.lines(study))
    return folder

"""The files that a study gives, for the admin and the command alike."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from analysis.export import csv_lines
from evaluation.errors import Refused
from evaluation.models import Answer, Participation, Study, Trial
from evaluation.models.explanations import stimulus_text
from evaluation.studies.results import study_table8


@dataclass(frozen=True)
class Download:
    title: str
    content_type: str
    lines: Callable[[Study], Iterable[str]]


def _source(study: Study) -> str:
    return "simulated" if study.simulated else "person"


def _seconds(milliseconds: int | None) -> float | None:
    return None if milliseconds is None else milliseconds / 1000


def _answer_lines(study: Study) -> Iterable[str]:
    """Everyone's answers, counted or not."""
    columns = {
        "worker": "participation__participant__pseudonym",
        "item": "trial__item__key",
        "condition": "trial__slots__stimulus__condition__name",
        "topic": "trial__shown_label",
        "true_topic": "trial__item__true_label",
        "band": "trial__item__band",
        "block": "trial__block__number",
        "position": "trial__position",
        "role": "trial__role",
        "status": "participation__state",
    }
    content = "trial__slots__stimulus__content"
    answers = (
        Answer.objects.filter(participation__study=study)
        .order_by("pk")
        .values(*columns.values(), content, "values", "page_ms", "server_ms", "created_at")
    )
    derived = ["counted", "descriptor", "pred", "conf", "time", "server_time", "answered_at"]
    return csv_lines(
        [*columns, *derived, "source"],
        (
            [
                *(answer[field] for field in columns.values()),
                int(
                    answer["participation__state"] == Participation.State.COMPLETED
                    and answer["trial__role"] == Trial.Role.REAL
                ),
                stimulus_text(answer[content]),
                int(answer["values"]["fits"] == "yes"),
                answer["values"]["confidence"],
                _seconds(answer["page_ms"]),
                _seconds(answer["server_ms"]),
                answer["created_at"].isoformat(timespec="seconds"),
                _source(study),
            ]
            for answer in answers.iterator()
        ),
    )


def _participant_lines(study: Study) -> Iterable[str]:
    """The one file with people's own ids, to check their codes against."""
    participations = study.participations.select_related("participant").order_by("pk")
    return csv_lines(
        ["worker", "id", "status", "answers", "completion_code", "started_at", "source"],
        (
            [
                each.participant.pseudonym,
                each.participant.external_id if each.participant.identified else None,
                each.state,
                each.answered,
                each.completion_code if each.finished_at else None,
                each.started_at.isoformat(timespec="seconds"),
                _source(study),
            ]
            for each in participations.iterator()
        ),
    )


DOWNLOADS = {
    "table8.csv": Download("Table 8 (CSV)", "text/csv", lambda s: [study_table8(s).to_csv()]),
    "table8.tex": Download("Table 8 (LaTeX)", "text/x-tex", lambda s: [study_table8(s).to_latex()]),
    "answers.csv": Download("Raw answers", "text/csv", _answer_lines),
    "participants.csv": Download("Participants and codes", "text/csv", _participant_lines),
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

"""The files that a study gives, for the admin and the command alike."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import pandas as pd
from django.conf import settings

from analysis.archive import write_archive
from analysis.export import frame_lines
from analysis.findings import Findings
from analysis.plan import Plan, outcome_answers
from analysis.report import FILES, Document, Record, build_report
from evaluation.models import Participation, Study
from evaluation.models.explanations import stimulus_text
from evaluation.reports.answer_frame import questionnaire_frame
from evaluation.reports.looks import check_launched, visible_answers, visible_parts
from evaluation.reports.plans import preregistration, study_plan
from evaluation.reports.records import study_record
from evaluation.reports.results import findings_of, study_table8

REPORT = "report.html"


@dataclass
class StudyReport:
    """One reading of a study, so that its files agree. Each part is made when first needed."""

    study: Study
    all_pairs: bool = False

    @cached_property
    def answers(self) -> pd.DataFrame:
        return visible_answers(self.study)

    @cached_property
    def plan(self) -> Plan:
        return study_plan(self.study, all_pairs=self.all_pairs)

    @cached_property
    def record(self) -> Record:
        record = study_record(self.study)
        record.deviations = [*(record.deviations or []), *self.plan.deviations]
        return record

    @cached_property
    def findings(self) -> Findings:
        return findings_of(self.answers, self.plan)

    @cached_property
    def document(self) -> Document:
        return build_report(self.findings, self.record)

    @property
    def downloads(self) -> dict[str, "Download"]:
        return {name: each for name, each in DOWNLOADS.items() if each.applies(self.study)}

    def file(self, name: str) -> bytes:
        return b"".join(self.stream(name))

    def stream(self, name: str) -> Iterable[bytes]:
        """A refusal comes from this call, before the first part."""
        content = DOWNLOADS[name].content(self)
        if isinstance(content, bytes):
            return [content]
        return map(str.encode, [content] if isinstance(content, str) else content)

    def write(self, folder: Path | None = None) -> Path:
        # Made first, so that a refusal leaves no half-written folder.
        contents = {name: self.file(name) for name in self.downloads}
        folder = (folder or default_folder(self.study)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            (folder / name).write_bytes(content)
        return folder


@dataclass(frozen=True)
class Download:
    group: str
    title: str
    content_type: str
    content: Callable[[StudyReport], str | bytes | Iterator[str]]
    applies: Callable[[Study], bool] = lambda study: True


def default_folder(study: Study) -> Path:
    return settings.HOME / "reports" / f"study-{study.pk}"


def write_downloads(study: Study, folder: Path | None = None) -> Path:
    """Write every file. The report is REPORT in the folder that is returned."""
    return StudyReport(study).write(folder)


def _formatted(name: str, report: StudyReport) -> bytes:
    return FILES[name].write(report.document)


def _labelled(rows: pd.DataFrame, study: Study) -> pd.DataFrame:
    counted = rows["status"] == Participation.State.COMPLETED
    return rows.assign(counted=counted, source="simulated" if study.simulated else "person")


def _with_outcomes(answers: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """A column for each outcome, and the main one's name, so that the file can stand alone."""
    derived = {
        outcome.name: outcome_answers(answers, outcome)["value"].reindex(answers.index)
        for outcome in plan.outcomes
        if outcome.name not in answers and not outcome.minus
    }
    return answers.assign(**derived, main_outcome=plan.outcomes[0].name)


def _answers(report: StudyReport) -> Iterator[str]:
    already_read = "answers" in vars(report)
    parts = [report.answers] if already_read else visible_parts(report.study)
    return frame_lines(_with_outcomes(_labelled(p, report.study), report.plan) for p in parts)


def _questionnaire(report: StudyReport) -> Iterator[str]:
    people = questionnaire_frame(report.study)
    shown = people[people["worker"].isin(report.answers["worker"])]
    return frame_lines([_labelled(shown, report.study)])


def _design(report: StudyReport) -> str:
    check_launched(report.study)
    return report.study.frozen.document


def _archive(report: StudyReport) -> bytes:
    text, sensitive = _design(report), report.study.sensitive
    design = json.loads(text)
    return write_archive(
        report.answers,
        stimuli=_stimuli(design, with_texts=not sensitive),
        design=_without_texts(design) if sensitive else text,
        plan=report.plan,
        record=report.record,
        withheld=sensitive,
    )


def _stimuli(design: dict, *, with_texts: bool) -> pd.DataFrame:
    rows = []
    for item in design["items"]:
        for condition, shown in item["stimuli"].items():
            row = {"item": item["item"], "condition": condition, "label": shown["label"]}
            row["true_label"] = item["true_label"]
            if "columns" in shown:
                texts = {"role": item["role"], **item["columns"], **shown["columns"]}
            else:
                texts = {"explanation": stimulus_text(shown)}
            rows.append(row | texts if with_texts else row)
    return pd.DataFrame(rows)


def _without_texts(design: dict) -> str:
    """By naming what stays, so that a field added later is withheld too."""

    def only(record: dict, *names: str) -> dict:
        return {name: record[name] for name in names if name in record}

    kept = only(design, "format", "simulated", "design") | {
        "texts_withheld": True,
        "items": [only(item, "item", "true_label") for item in design["items"]],
        "blocks": [
            [
                only(trial, "role", "phase", "label", "item", "conditions", "expected")
                for trial in block
            ]
            for block in design["blocks"]
        ],
    }
    return json.dumps(kept, sort_keys=True, ensure_ascii=False)


_TABLE8 = Download(
    "Tables",
    "Table 8 (CSV)",
    "text/csv",
    lambda r: study_table8(r.study).to_csv(),
    lambda study: study.design.gives_paper_table,
)
DOWNLOADS = {
    **{
        name: Download(
            "Report" if name.startswith("report") else "Tables",
            each.title,
            each.content_type,
            partial(_formatted, name),
        )
        for name, each in FILES.items()
    },
    "table8.csv": _TABLE8,
    "table8.tex": replace(
        _TABLE8,
        title="Table 8 (LaTeX)",
        content_type="text/x-tex",
        content=lambda r: study_table8(r.study).to_latex(),
    ),
    "archive.zip": Download("Data", "Replication archive", "application/zip", _archive),
    "answers.csv": Download("Data", "Raw answers", "text/csv", _answers),
    "questionnaire.csv": Download(
        "Data", "Questionnaire", "text/csv", _questionnaire, lambda s: bool(s.design.questionnaire)
    ),
    "preregistration.md": Download(
        "Plan", "Preregistration", "text/markdown", lambda r: preregistration(r.study)
    ),
    "design.json": Download("Plan", "Frozen design", "application/json", _design),
}

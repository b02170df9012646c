"""The files that a study gives, for the admin and the command alike."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import pandas as pd
from django.conf import settings

from analysis.archive import write_archive
from analysis.export import frame_lines
from analysis.findings import Findings, counted
from analysis.plan import AnalysisPlan, outcome_answers
from analysis.report import FILES, Document, Record, build_report, zipped
from evaluation.models import Participation, Study
from evaluation.models.explanations import stimulus_text
from evaluation.reports.answer_frame import questionnaire_frame
from evaluation.reports.looks import check_launched, visible_answers, visible_parts
from evaluation.reports.other_answers import has_other_answers, other_answer_frame
from evaluation.reports.pack import pack_files
from evaluation.reports.plans import preregistration, study_plan
from evaluation.reports.records import study_record
from evaluation.reports.results import findings_of, study_table8
from evaluation.reports.span_frame import span_frame, span_questions
from modeling.progress import Progress, portion, silent

REPORT = "report.html"
# How much of the work is done once the models are fitted.
_FITTED = 0.8


@dataclass
class StudyReport:
    """One reading of a study, so that its files agree. Each part is made when first needed."""

    study: Study
    all_pairs: bool = False
    progress: Progress = silent

    @cached_property
    def answers(self) -> pd.DataFrame:
        self.progress(0, "Reading the answers")
        return visible_answers(self.study)

    @cached_property
    def plan(self) -> AnalysisPlan:
        return study_plan(self.study, all_pairs=self.all_pairs)

    @cached_property
    def record(self) -> Record:
        record = study_record(self.study)
        record.deviations = [*(record.deviations or []), *self.plan.deviations]
        return record

    @cached_property
    def findings(self) -> Findings:
        return findings_of(self.answers, self.plan, portion(self.progress, 0.05, _FITTED))

    @cached_property
    def document(self) -> Document:
        return build_report(self.findings, self.record)

    @cached_property
    def pack(self) -> dict[str, str | bytes]:
        """The reviewer pack's files, by path."""
        workers = set(counted(self.answers)["worker"])
        return pack_files(self.study, self.findings, self.record, self.document, workers)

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

    def files(self, names: Collection[str]) -> dict[str, bytes]:
        _ = self.findings  # First, so that progress only moves forwards.
        writing, made = portion(self.progress, _FITTED, 1), {}
        for done, name in enumerate(names):
            writing(done / len(names), f"Writing {name}")
            made[name] = self.file(name)
        return made

    def write(self, folder: Path | None = None) -> Path:
        # All are made first, so that a refusal leaves no half-written folder.
        return write_files(self.files(self.downloads), folder or default_folder(self.study))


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


def write_files(files: Mapping[str, str | bytes], folder: Path) -> Path:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder.resolve()


def _formatted(name: str, report: StudyReport) -> bytes:
    return FILES[name].write(report.document)


def _labelled(rows: pd.DataFrame, study: Study) -> pd.DataFrame:
    counts = rows["status"] == Participation.State.COMPLETED
    return rows.assign(counted=counts, source="simulated" if study.simulated else "person")


def _with_outcomes(answers: pd.DataFrame, plan: AnalysisPlan) -> pd.DataFrame:
    """A column for each outcome, and the main one's name, so that the file can stand alone."""
    # Choices between the outputs of a screen have no rows of their own.
    outcomes = [each for each in plan.outcomes if each.is_choice or each.kind != "preference"]
    main = outcomes[0]
    columns = {
        each.name: outcome_answers(answers, each)["value"].reindex(answers.index)
        for each in outcomes
        if each.name not in answers
    }
    # A question's own column may hold words, and then its outcome is in another.
    name = main.source if main.name in answers and not main.is_choice else main.name
    return answers.assign(**columns, main_outcome=name)


def answer_tables(report: StudyReport) -> Iterator[pd.DataFrame]:
    """The rows of answers.csv, in parts."""
    # A change between phases needs answers that may lie in different parts.
    at_once = "answers" in vars(report) or any(each.minus for each in report.plan.outcomes)
    parts = [report.answers] if at_once else visible_parts(report.study)
    return (_with_outcomes(_labelled(part, report.study), report.plan) for part in parts)


def _spans(report: StudyReport) -> Iterator[str]:
    study = report.study
    parts = [report.answers] if "answers" in vars(report) else visible_parts(study)
    return frame_lines(_labelled(span_frame(part, study.design), study) for part in parts)


def _of_visible_people(
    frame: Callable[[Study], pd.DataFrame], report: StudyReport
) -> Iterator[str]:
    people = frame(report.study)
    shown = people[people["worker"].isin(report.answers["worker"])]
    return frame_lines([_labelled(shown, report.study)])


def _design(report: StudyReport) -> str:
    check_launched(report.study)
    return report.study.frozen.document


def _amendments(study: Study) -> dict[str, str]:
    numbered = enumerate(study.amendments.all(), start=1)
    return {f"amendment-{number}.json": each.document for number, each in numbered}


def _archive(report: StudyReport) -> bytes:
    text, sensitive = _design(report), report.study.sensitive
    design, amendments = json.loads(text), _amendments(report.study)
    design["items"] += [item for each in amendments.values() for item in json.loads(each)["items"]]
    if sensitive:
        text = _without_texts(json.loads(text))
        amendments = {name: _without_texts(json.loads(each)) for name, each in amendments.items()}
    return write_archive(
        report.answers,
        stimuli=_stimuli(design, with_texts=not sensitive),
        design=text,
        amendments=amendments,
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

    kept = only(design, "format", "simulated", "design", "amends", "first_block", "raters") | {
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
    lambda r: study_table8(r.study, r.answers).to_csv(),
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
        content=lambda r: study_table8(r.study, r.answers).to_latex(),
    ),
    "reviewer-pack.zip": Download(
        "Paper", "Reviewer pack", "application/zip", lambda r: zipped(r.pack)
    ),
    "archive.zip": Download("Data", "Replication archive", "application/zip", _archive),
    "answers.csv": Download(
        "Data", "Raw answers", "text/csv", lambda r: frame_lines(answer_tables(r))
    ),
    "spans.csv": Download(
        "Data", "Marked spans", "text/csv", _spans, lambda s: bool(span_questions(s.design))
    ),
    "questionnaire.csv": Download(
        "Data",
        "Questionnaire",
        "text/csv",
        partial(_of_visible_people, questionnaire_frame),
        lambda s: bool(s.design.questionnaire),
    ),
    "other-answers.csv": Download(
        "Data",
        "Answers on other items",
        "text/csv",
        partial(_of_visible_people, other_answer_frame),
        has_other_answers,
    ),
    "preregistration.md": Download(
        "Plan", "Preregistration", "text/markdown", lambda r: preregistration(r.study)
    ),
    "design.json": Download("Plan", "Frozen design", "application/json", _design),
    "amendments.zip": Download(
        "Plan",
        "Extensions",
        "application/zip",
        lambda r: zipped(_amendments(r.study)),
        lambda s: bool(s.added_sizes),
    ),
}

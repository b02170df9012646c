"""A large study's report, made by a job and kept, since its models can take minutes to fit."""

import hashlib
from importlib.metadata import version
from zipfile import ZipFile

from django.core.files.base import ContentFile
from django.db import transaction

from analysis.report import zipped
from analysis.report.pages import to_html_fragment
from evaluation.collection.claims import lock_study
from evaluation.jobs.queue import cancel_job, submit_job
from evaluation.jobs.runner import RunningJob
from evaluation.models import Study
from evaluation.models.recruiting import Action
from evaluation.models.reports import PreparedReport
from evaluation.reports.downloads import StudyReport
from evaluation.reports.looks import finished_by_look, is_collecting
from evaluation.studies.progress import study_progress

LARGE = 20_000  # stored answers
SECTIONS = "sections.html"
# The others hold single answers, which must not outlive a person's erasure, or need no models.
KEPT_GROUPS = ("Report", "Tables", "Paper")


def is_large(study: Study) -> bool:
    return study_progress(study).stored_answers > LARGE


def prepare(report: StudyReport) -> PreparedReport:
    """The one for the study as it stands, which is started if there is none."""
    study, stamp = report.study, _stamp(report)
    with transaction.atomic():
        lock_study(study.pk)
        earlier = study.prepared_reports.filter(all_pairs=report.all_pairs).first()
        if earlier and earlier.stamp == stamp:
            return earlier
        if earlier:
            discard(earlier)
        job = submit_job(project=study.project, kind="report")
        return study.prepared_reports.create(all_pairs=report.all_pairs, stamp=stamp, job=job)


def discard(prepared: PreparedReport) -> None:
    """Needs the study's lock."""
    cancel_job(job=prepared.job, actor=None)
    prepared.refresh_from_db()  # Its job may have stored the file just before it was cancelled.
    prepared.delete()
    transaction.on_commit(lambda: prepared.files.delete(save=False), robust=True)


def prepared_file(report: StudyReport, name: str) -> bytes | None:
    """None unless it is ready and up to date."""
    ready = report.study.prepared_reports.filter(all_pairs=report.all_pairs).exclude(files="")
    if not (found := ready.first()) or found.stamp != _stamp(report):
        return None
    return read(found, name)


def read(prepared: PreparedReport, name: str) -> bytes | None:
    with prepared.files.open("rb") as file, ZipFile(file) as files:
        return files.read(name) if name in files.namelist() else None


def run(running: RunningJob) -> None:
    prepared = PreparedReport.objects.get(job=running.job)
    report = StudyReport(prepared.study, all_pairs=prepared.all_pairs, progress=running.report)
    kept = [name for name, each in report.downloads.items() if each.group in KEPT_GROUPS]
    files = report.files(kept) | {SECTIONS: to_html_fragment(report.document).encode()}
    with running.finishing():
        prepared.files.save(f"job-{running.job.pk}.zip", ContentFile(zipped(files)))


def _stamp(report: StudyReport) -> str:
    """Changes whenever the report would, without reading an answer: answers never change."""
    study = report.study
    # While it collects, only another look shows more. Each arrival must not start a new job.
    collecting = is_collecting(study)
    people = finished_by_look(study) if collecting else study.participations.all()
    facts = [
        version("studyplatform"),
        study.sensitive,
        Action.objects.filter(
            recruitment__study=study, kind=Action.Kind.DEMOGRAPHICS, state=Action.State.CONFIRMED
        ).count(),
        report.plan.model_dump_json(),
        report.record.deviations if collecting else report.record,
        list(people.order_by("pk").values_list("pk", "state", "answered")),
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()

"""A large study's report and archive, made by a job and kept, since they can take minutes."""

import hashlib
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from uuid import uuid4
from zipfile import ZipFile

from django.core.files.base import ContentFile
from django.db import transaction

from analysis.report import zipped
from analysis.report.pages import to_html_fragment
from evaluation.collection.claims import lock_study
from evaluation.core.bulk import Turn
from evaluation.jobs.queue import cancel_job, submit_job
from evaluation.jobs.runner import RunningJob
from evaluation.models import Job, Study
from evaluation.models.recruiting import Action
from evaluation.models.reports import PreparedReport
from evaluation.reports.downloads import DOWNLOADS, StudyReport
from evaluation.reports.looks import finished_by_look, is_collecting
from evaluation.studies.progress import study_progress
from modeling.progress import portion

LARGE = 20_000  # stored answers
SECTIONS = "sections.html"
# They need no models, so they are stored first, and stay even if no model can be fitted.
_FIRST = ("table8.csv", "table8.tex", "archive.zip")
_FIRST_SHARE = 0.25  # of the job's time
# The other files are streamed.
_KEPT_GROUPS = ("Report", "Tables", "Paper")


def is_kept(name: str) -> bool:
    return name in _FIRST or DOWNLOADS[name].group in _KEPT_GROUPS


def is_large(study: Study) -> bool:
    return study_progress(study).stored_answers > LARGE


def prepare(report: StudyReport) -> PreparedReport:
    """The one for the study as it stands, which is started if there is none."""
    study, stamp = report.study, _stamp(report)
    with transaction.atomic():
        lock_study(study.pk)
        alike = study.prepared_reports.filter(all_pairs=report.all_pairs)
        earlier = alike.select_related("job").first()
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
    # The job may just have replaced its first files with all of them.
    with suppress(FileNotFoundError):
        if prepared.files:
            with prepared.files.open("rb") as file, ZipFile(file) as files:
                return files.read(name) if name in files.namelist() else None
    return None


def job_making(prepared: PreparedReport, name: str) -> Job | None:
    """None once there is nothing to wait for."""
    return None if prepared.job.done or read(prepared, name) is not None else prepared.job


def run(running: RunningJob) -> None:
    prepared = PreparedReport.objects.get(job=running.job)
    report = StudyReport(prepared.study, all_pairs=prepared.all_pairs, progress=running.report)
    first = [name for name in _FIRST if name in report.downloads]
    _, files = report.answers, {}
    for done, name in enumerate(first, start=1):
        running.report(_FIRST_SHARE * done / (len(first) + 1), f"Writing {name}")
        files[name] = report.file(name)
    _store(prepared, zipped(files), running.turn)
    report.progress = portion(running.report, _FIRST_SHARE, 1)
    files |= report.files(
        [name for name in report.downloads if is_kept(name) and name not in files]
    )
    files[SECTIONS] = to_html_fragment(report.document).encode()
    _store(prepared, zipped(files), running.finishing)


def _store(prepared: PreparedReport, files: bytes, holding_lease: Turn) -> None:
    """Only under the job's lease, which an erasure takes away before it deletes the file."""
    with holding_lease():
        if earlier := prepared.files.name:
            transaction.on_commit(partial(prepared.files.storage.delete, earlier), robust=True)
        prepared.files.save(f"job-{prepared.job_id}-{uuid4().hex[:8]}.zip", ContentFile(files))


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

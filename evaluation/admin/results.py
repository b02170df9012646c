from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.safestring import mark_safe

from analysis.report.pages import to_html_fragment
from analysis.table8 import PUBLISHED
from evaluation.admin.pages import (
    action,
    actor_of,
    explains_refusals,
    fetch,
    logged_download,
    page,
    reload_the_page,
    route,
)
from evaluation.models import Job, Study
from evaluation.reports import prepared
from evaluation.reports.downloads import DOWNLOADS, StudyReport
from evaluation.reports.looks import (
    answers_at_look,
    check_launched,
    is_collecting,
    look_now,
    needs_look,
)
from evaluation.studies.progress import study_progress


@explains_refusals
def results(request: HttpRequest, pk: int) -> HttpResponse:
    report = _report(request, pk)
    study = report.study
    check_launched(study)
    hidden, progress = needs_look(study), study_progress(study)
    sections, job = ("", None) if hidden else _sections(report)
    downloads = [
        {"name": name, "group": each.group, "title": each.title}
        for name, each in report.downloads.items()
        if each.group == "Plan" or sections or job
    ]
    return page(
        request,
        "reports/results",
        f"Results of {study}",
        study=study,
        progress=progress,
        hidden=hidden,
        last_look=study.looks.last() if is_collecting(study) else None,
        answers_at_look=answers_at_look(study),
        # The report's own templates escape everything in it.
        sections=mark_safe(sections),
        job=job,
        all_pairs=report.all_pairs,
        published=PUBLISHED if study.design.gives_paper_table and not hidden else None,
        downloads=downloads,
    )


def _sections(report: StudyReport) -> tuple[str, Job | None]:
    """The report as HTML, or else the job that is making it."""
    if not prepared.is_large(report.study):
        return to_html_fragment(report.document), None
    made = prepared.prepare(report)
    if not made.job.done:
        return "", made.job
    return (prepared.read(made, prepared.SECTIONS) or b"").decode(), None


@action
def look(request: HttpRequest, pk: int) -> HttpResponse:
    look_now(study=fetch(request, Study, pk), actor=actor_of(request))
    return redirect("study-results", pk)


@explains_refusals
def download(request: HttpRequest, pk: int, name: str) -> HttpResponseBase:
    report = _report(request, pk, name)
    filename = f"{'simulated-' if report.study.simulated else ''}study-{pk}-{name}"
    kept = prepared.prepared_file(report, name)
    # A script would save the page of progress as the file, so it waits for the file itself.
    in_browser = "text/html" in request.headers.get("Accept", "")
    if not kept and in_browser and _job_making(report, name):
        return redirect(reverse("study-download-wait", args=[pk, name]) + _query(report))
    return logged_download(
        request,
        report.study,
        [kept] if kept else report.stream(name),
        filename,
        with_charset(DOWNLOADS[name].content_type),
    )


def with_charset(content_type: str) -> str:
    return f"{content_type}; charset=utf-8" if content_type.startswith("text/") else content_type


@explains_refusals
def wait_for_file(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    report = _report(request, pk, name)
    return page(
        request,
        "reports/file",
        f"{DOWNLOADS[name].title} of {report.study}",
        study=report.study,
        name=name,
        job=_job_making(report, name),
        query=_query(report),
        address=reverse("study-download", args=[pk, name]) + _query(report),
    )


def file_progress(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    report = _report(request, pk, name)
    made = report.study.prepared_reports.filter(all_pairs=report.all_pairs).first()
    if not (made and (job := prepared.job_making(made, name)) and job.unfinished):
        return reload_the_page()
    return render(request, "researcher/parts/job_progress.html", {"job": job})


def _job_making(report: StudyReport, name: str) -> Job | None:
    """Starts the job if need be. None for a file that can be sent, or refused, at once."""
    study = report.study
    if not (prepared.is_kept(name) and prepared.is_large(study)) or needs_look(study):
        return None
    return prepared.job_making(prepared.prepare(report), name)


def _query(report: StudyReport) -> str:
    return "?pairs=all" if report.all_pairs else ""


def _report(request: HttpRequest, pk: int, file: str = "") -> StudyReport:
    report = StudyReport(fetch(request, Study, pk), all_pairs=request.GET.get("pairs") == "all")
    if file and file not in report.downloads:
        raise Http404
    return report


routes = [
    route("studies/<int:pk>/results/", results, "study-results"),
    route("studies/<int:pk>/look/", look, "study-look"),
    route("studies/<int:pk>/files/<str:name>", download, "study-download"),
    route("studies/<int:pk>/files/<str:name>/wait/", wait_for_file, "study-download-wait"),
    route("studies/<int:pk>/files/<str:name>/progress/", file_progress, "study-download-progress"),
]

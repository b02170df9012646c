from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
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
        if each.group == "Plan" or sections or (job and each.group not in prepared.KEPT_GROUPS)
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
    if not made.files:
        return "", made.job
    return (prepared.read(made, prepared.SECTIONS) or b"").decode(), None


@action
def look(request: HttpRequest, pk: int) -> HttpResponse:
    look_now(study=fetch(request, Study, pk), actor=actor_of(request))
    return redirect("study-results", pk)


@explains_refusals
def download(request: HttpRequest, pk: int, name: str) -> StreamingHttpResponse:
    report = _report(request, pk)
    if name not in report.downloads:
        raise Http404
    filename = f"{'simulated-' if report.study.simulated else ''}study-{pk}-{name}"
    kept = prepared.prepared_file(report, name)
    return logged_download(
        request,
        report.study,
        [kept] if kept else report.stream(name),
        filename,
        with_charset(DOWNLOADS[name].content_type),
    )


def with_charset(content_type: str) -> str:
    return f"{content_type}; charset=utf-8" if content_type.startswith("text/") else content_type


def _report(request: HttpRequest, pk: int) -> StudyReport:
    return StudyReport(fetch(request, Study, pk), all_pairs=request.GET.get("pairs") == "all")


routes = [
    route("studies/<int:pk>/results/", results, "study-results"),
    route("studies/<int:pk>/look/", look, "study-look"),
    route("studies/<int:pk>/files/<str:name>", download, "study-download"),
]

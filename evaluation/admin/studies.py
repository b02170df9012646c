from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render

from evaluation.admin.builder.problems import in_form_words
from evaluation.admin.design_facts import design_facts
from evaluation.admin.pages import (
    action,
    actor_of,
    fetch,
    logged_download,
    page,
    paged,
    require_spending,
    route,
    visible,
)
from evaluation.models import Study
from evaluation.recruiting.accounts import money_summary
from evaluation.studies.checks import launch_blockers, launch_warnings
from evaluation.studies.drafts import copy_study, delete_draft
from evaluation.studies.launch import close_study, pause_study, resume_study
from evaluation.studies.monitor import study_monitor
from evaluation.studies.progress import study_progress
from evaluation.studies.promises import unpaid_promises
from evaluation.studies.study_file import study_zip
from evaluation.studies.wave_status import wave_statuses


def index(request: HttpRequest) -> HttpResponse:
    records = paged(request, visible(request, Study), size=20)
    studies = [(study, study_progress(study)) for study in records]
    return page(request, "study_list", "Studies", records=records, studies=studies)


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    warnings = launch_warnings(study) if study.is_draft else unpaid_promises(study)
    return page(
        request,
        "study",
        study,
        **_monitored(study) | design_facts(study),
        progress=study_progress(study),
        warnings=list(map(in_form_words, warnings)),
        blockers=list(map(in_form_words, launch_blockers(study))) if study.is_draft else [],
        link=(settings.PUBLIC_URL or request.build_absolute_uri("/")[:-1]) + study.entry_path,
        is_public=bool(settings.PUBLIC_URL),
    )


def progress(request: HttpRequest, pk: int) -> HttpResponse:
    if (study := fetch(request, Study, pk)).is_draft:
        raise Http404
    return render(request, "researcher/parts/study_progress.html", _monitored(study))


def _monitored(study: Study) -> dict[str, Any]:
    if study.is_draft:
        return {"study": study}
    monitor = study_monitor(study)
    waves = wave_statuses(study, monitor.progress)
    return {"study": study, "monitor": monitor, "waves": waves, "money": money_summary(study)}


def export(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    study = fetch(request, Study, pk)
    return logged_download(
        request, study, study_zip(study), f"study-{study.pk}.zip", "application/zip"
    )


@action
def pause(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(pause_study(study=fetch(request, Study, pk), actor=actor_of(request)))


@action
def resume(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    if money_summary(study):
        require_spending(request, study.project)
    return redirect(resume_study(study=study, actor=actor_of(request)))


@action
def close(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(close_study(study=fetch(request, Study, pk), actor=actor_of(request)))


@action
def copy(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    original = study.rehearsal_of or study
    return redirect(
        copy_study(study=study, name=f"Copy of {original.name}", actor=actor_of(request))
    )


@action
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    delete_draft(study=fetch(request, Study, pk), actor=actor_of(request))
    return redirect("study-list")


routes = [
    route("studies/", index, "study-list"),
    route("studies/<int:pk>/", detail, "study"),
    route("studies/<int:pk>/progress/", progress, "study-progress"),
    route("studies/<int:pk>/pause/", pause, "study-pause"),
    route("studies/<int:pk>/resume/", resume, "study-resume"),
    route("studies/<int:pk>/close/", close, "study-close"),
    route("studies/<int:pk>/export/", export, "study-export"),
    route("studies/<int:pk>/copy/", copy, "study-copy"),
    route("studies/<int:pk>/delete/", delete, "study-delete"),
]

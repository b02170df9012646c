from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render

from evaluation.admin.pages import (
    action,
    actor_of,
    fetch,
    logged_download,
    page,
    paged,
    posted,
    refusals_on,
    require_spending,
    route,
    visible,
)
from evaluation.admin.study_form import StudyForm
from evaluation.design.study import FLAGS
from evaluation.models import ExplanationSet, Study
from evaluation.recruiting.accounts import money_summary
from evaluation.studies.checks import launch_blockers, launch_warnings
from evaluation.studies.drafts import change_study, copy_study, create_study, delete_draft
from evaluation.studies.launch import close_study, pause_study, resume_study
from evaluation.studies.monitor import study_monitor
from evaluation.studies.progress import study_progress
from evaluation.studies.study_file import study_zip


def index(request: HttpRequest) -> HttpResponse:
    records = paged(request, visible(request, Study), size=20)
    studies = [(study, study_progress(study)) for study in records]
    return page(request, "study_list", "Studies", records=records, studies=studies)


def create(request: HttpRequest, pk: int) -> HttpResponse:
    explanations = fetch(request, ExplanationSet, pk)
    form = StudyForm(posted(request), explanations=explanations, study=None)
    if form.is_valid():
        with refusals_on(form):
            study = create_study(
                explanations=explanations, actor=actor_of(request), **form.settings()
            )
            return redirect(study)
    return page(
        request,
        "study_form",
        "Create a study",
        form=form,
        origin=explanations,
        explanations=explanations,
    )


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    if not study.is_draft:
        return page(request, "study_frozen", study, study=study)
    form = StudyForm(posted(request), explanations=study.explanations, study=study)
    if form.is_valid():
        with refusals_on(form):
            return redirect(change_study(study=study, actor=actor_of(request), **form.settings()))
    return page(
        request,
        "study_form",
        f"Edit {study}",
        form=form,
        origin=study,
        study=study,
        explanations=study.explanations,
    )


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    return page(
        request,
        "study",
        study,
        **_monitored(study),
        progress=study_progress(study),
        rules=[FLAGS[flag] for flag in study.design.exclude_when],
        warnings=launch_warnings(study) if study.is_draft else [],
        blockers=launch_blockers(study) if study.is_draft else [],
        link=(settings.PUBLIC_URL or request.build_absolute_uri("/")[:-1]) + study.entry_path,
        is_public=bool(settings.PUBLIC_URL),
    )


def progress(request: HttpRequest, pk: int) -> HttpResponse:
    context = _monitored(fetch(request, Study, pk))
    return render(request, "researcher/parts/study_progress.html", context)


def _monitored(study: Study) -> dict[str, Any]:
    if study.is_draft:
        return {"study": study}
    return {"study": study, "monitor": study_monitor(study), "money": money_summary(study)}


def export(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    study = fetch(request, Study, pk)
    return logged_download(
        request, study, [study_zip(study)], f"study-{study.pk}.zip", "application/zip"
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
    route("explanations/<int:pk>/study/", create, "study-create"),
    route("studies/", index, "study-list"),
    route("studies/<int:pk>/", detail, "study"),
    route("studies/<int:pk>/progress/", progress, "study-progress"),
    route("studies/<int:pk>/edit/", edit, "study-edit"),
    route("studies/<int:pk>/pause/", pause, "study-pause"),
    route("studies/<int:pk>/resume/", resume, "study-resume"),
    route("studies/<int:pk>/close/", close, "study-close"),
    route("studies/<int:pk>/export/", export, "study-export"),
    route("studies/<int:pk>/copy/", copy, "study-copy"),
    route("studies/<int:pk>/delete/", delete, "study-delete"),
]

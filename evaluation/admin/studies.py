from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evaluation.admin.pages import action, fetch, page, paged, posted, refusals_on, visible
from evaluation.admin.study_form import StudyForm
from evaluation.models import ExplanationSet, Study
from evaluation.studies.checks import launch_warnings
from evaluation.studies.drafts import change_study, copy_study, create_study, delete_draft
from evaluation.studies.launch import close_study, launch_study
from evaluation.studies.progress import study_progress
from evaluation.studies.rehearsal import start_rehearsal


def index(request: HttpRequest) -> HttpResponse:
    records = paged(request, visible(request, Study), size=20)
    studies = [(study, study_progress(study)) for study in records]
    return page(request, "study_list", "Studies", records=records, studies=studies)


def create(request: HttpRequest, pk: int) -> HttpResponse:
    explanations = fetch(request, ExplanationSet, pk)
    form = StudyForm(posted(request), explanations=explanations, study=None)
    if form.is_valid():
        with refusals_on(form):
            return redirect(create_study(explanations=explanations, **form.design()))
    return page(request, "study_form", "Create a study", form=form, origin=explanations)


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    form = StudyForm(posted(request), explanations=study.explanations, study=study)
    if form.is_valid():
        with refusals_on(form):
            return redirect(change_study(study=study, **form.design()))
    return page(request, "study_form", f"Edit {study}", form=form, origin=study, study=study)


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    return page(
        request,
        "study",
        study,
        study=study,
        progress=study_progress(study),
        warnings=launch_warnings(study) if study.is_draft else [],
        link=(settings.PUBLIC_URL or request.build_absolute_uri("/")[:-1]) + study.entry_path,
        is_public=bool(settings.PUBLIC_URL),
    )


def progress(request: HttpRequest, pk: int) -> HttpResponse:
    context = {"progress": study_progress(fetch(request, Study, pk))}
    return render(request, "researcher/parts/study_progress.html", context)


@action
def launch(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(launch_study(study=fetch(request, Study, pk)))


@action
def rehearse(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(start_rehearsal(study=fetch(request, Study, pk)))


@action
def close(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(close_study(study=fetch(request, Study, pk)))


@action
def copy(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    original = study.rehearsal_of or study
    return redirect(copy_study(study=study, name=f"Copy of {original.name}"))


@action
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    delete_draft(study=fetch(request, Study, pk))
    return redirect("study-list")

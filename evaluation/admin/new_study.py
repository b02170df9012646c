"""The ways to start a study: from a table, from a set that is here, a study file or an example."""

from django import forms
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from evaluation.admin.access import editable_projects
from evaluation.admin.pages import action, actor_of, page, refusals_on, route, visible
from evaluation.admin.projects import UploadForm
from evaluation.admin.stimuli import StimuliForm
from evaluation.errors import Refused
from evaluation.models import ExplanationSet
from evaluation.studies.gallery import examples
from evaluation.studies.study_file import create_from_settings
from evaluation.studies.uploaded_study import create_from_upload

_LATEST_SETS = 6


class _ManyFiles(forms.FileInput):
    allow_multiple_selected = True

    def value_from_datadict(self, data: object, files: dict, name: str) -> object:
        """One stands for all while the form is checked."""
        return files.get(name)


class StudyFileForm(UploadForm):
    file = forms.FileField(
        label="Study file",
        widget=_ManyFiles,
        help_text="A zip as Export writes it, or study.toml chosen together with its tables and "
        "a zip of any images or audio.",
    )

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        self.auto_id = "study_%s"
        del self.fields["name"]


class ExampleForm(UploadForm):
    example = forms.ChoiceField(choices=lambda: [(name, name) for name in examples()])

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        self.auto_id = "example_%s"
        del self.fields["file"], self.fields["name"]


def new(request: HttpRequest) -> HttpResponse:
    sets = visible(request, ExplanationSet).filter(project__in=editable_projects(request))
    table_form = StimuliForm(request)
    del table_form.fields["name"]
    return page(
        request,
        "study_new",
        "New study",
        table_form=table_form,
        file_form=StudyFileForm(request),
        example_form=ExampleForm(request),
        examples=examples().values(),
        sets=sets.annotate(size=Count("items")).order_by("-pk")[:_LATEST_SETS],
    )


def upload(request: HttpRequest) -> HttpResponse:
    form = StudyFileForm(request)
    if form.is_valid():
        with refusals_on(form), form.upload() as given:
            project, files = given["project"], request.FILES.getlist("file")
            return redirect(
                create_from_upload(project=project, files=files, actor=actor_of(request))
            )
    return page(request, "study_import", "Start from a study file", form=form)


@action
def from_example(request: HttpRequest) -> HttpResponse:
    form = ExampleForm(request)
    if not form.is_valid():
        raise Refused("Choose a project and one of the designs.")
    with form.upload() as given:
        project, settings = given["project"], examples()[given["example"]].settings()
        return redirect(
            create_from_settings(project=project, settings=settings, actor=actor_of(request))
        )


routes = [
    route("studies/new/", new, "study-new"),
    route("studies/import/", upload, "study-import"),
    route("studies/example/", from_example, "study-example"),
]

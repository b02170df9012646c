from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from analysis.corpus import guess_columns
from evaluation.admin.pages import (
    action,
    actor_of,
    fetch,
    page,
    paged,
    posted,
    refusals_on,
    route,
    visible,
)
from evaluation.admin.projects import UploadForm
from evaluation.admin.training import TrainingForm
from evaluation.corpora.frames import own_columns, uploaded_table
from evaluation.corpora.uploads import (
    delete_corpus,
    import_documents,
    mark_sensitive,
    upload_corpus,
)
from evaluation.models import Corpus
from evaluation.training.crossfit import start_training

PREVIEW_ROWS = 5


class ColumnsForm(forms.Form):
    def __init__(self, data: Any, *, columns: list[str], guess: tuple[str, str]) -> None:
        super().__init__(data)
        choices = [(column, column) for column in columns]
        self.fields["text_column"] = forms.ChoiceField(choices=choices, initial=guess[0])
        self.fields["label_column"] = forms.ChoiceField(
            choices=[*choices, ("", "None: only to explain a Hugging Face model")],
            initial=guess[1],
            required=False,
        )


def index(request: HttpRequest) -> HttpResponse:
    corpora = visible(request, Corpus).select_related("project")
    return page(request, "corpus_list", "Corpora", records=paged(request, corpora))


def upload(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request)
    if form.is_valid():
        with refusals_on(form), form.upload() as given:
            return redirect(upload_corpus(actor=actor_of(request), **given))
    return page(request, "corpus_upload", "Upload a corpus", form=form)


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    corpus = fetch(request, Corpus, pk)
    if not corpus.imported:
        return _choose_columns(request, corpus)
    if "text_column" in request.POST:  # The second half of a double click on Import.
        return redirect(corpus)
    form = TrainingForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            own = own_columns(corpus)
            training = start_training(
                corpus=corpus, actor=actor_of(request), **own.names, **form.cleaned_data
            )
            for warning in own.warnings:
                messages.warning(request, warning)
            return redirect(training)
    return page(
        request,
        "corpus",
        corpus,
        corpus=corpus,
        form=form,
        labels=corpus.documents.values("label").annotate(count=Count("pk")).order_by("label"),
        documents=corpus.documents.order_by("number")[:PREVIEW_ROWS],
        trainings=corpus.trainings.select_related("job"),
        other_work=[
            *corpus.attribution_runs.select_related("job"),
            *corpus.ksat_runs.select_related("job"),
            *corpus.experiments.defer("knowledge").select_related("job"),
        ],
    )


def _choose_columns(request: HttpRequest, corpus: Corpus) -> HttpResponse:
    table = uploaded_table(corpus)
    columns = list(table.frame.columns)
    form = ColumnsForm(posted(request), columns=columns, guess=guess_columns(table))
    if form.is_valid():
        with refusals_on(form):
            return redirect(
                import_documents(corpus=corpus, actor=actor_of(request), **form.cleaned_data)
            )
    return page(
        request,
        "corpus_columns",
        corpus,
        corpus=corpus,
        form=form,
        columns=columns,
        rows=table.frame.head(PREVIEW_ROWS).to_numpy().tolist(),
        row_count=len(table.frame),
    )


@action
def sensitive(request: HttpRequest, pk: int) -> HttpResponse:
    corpus = fetch(request, Corpus, pk)
    mark_sensitive(corpus=corpus, actor=actor_of(request))
    return redirect(corpus)


@action
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    delete_corpus(corpus=fetch(request, Corpus, pk), actor=actor_of(request))
    return redirect("corpus-list")


routes = [
    route("corpora/<int:pk>/sensitive/", sensitive, "corpus-sensitive"),
    route("corpora/", index, "corpus-list"),
    route("corpora/upload/", upload, "corpus-upload"),
    route("corpora/<int:pk>/", detail, "corpus"),
    route("corpora/<int:pk>/delete/", delete, "corpus-delete"),
]

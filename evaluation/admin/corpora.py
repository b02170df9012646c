from typing import Any

from django import forms
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from analysis.corpus import guess_columns
from evaluation.admin.access import concerns
from evaluation.admin.pages import action, fetch, page, paged, posted, refusals_on, route, visible
from evaluation.admin.projects import UploadForm
from evaluation.admin.training import TrainingForm
from evaluation.corpora import (
    delete_corpus,
    import_documents,
    mark_sensitive,
    upload_corpus,
    uploaded_table,
)
from evaluation.models import Corpus
from evaluation.training import start_training

PREVIEW_ROWS = 5


class ColumnsForm(forms.Form):
    def __init__(self, data: Any, *, columns: list[str], guess: tuple[str, str]) -> None:
        super().__init__(data)
        for name, initial in zip(("text_column", "label_column"), guess, strict=True):
            self.fields[name] = forms.ChoiceField(
                choices=[(column, column) for column in columns], initial=initial
            )


def index(request: HttpRequest) -> HttpResponse:
    corpora = visible(request, Corpus).select_related("project")
    return page(request, "corpus_list", "Corpora", records=paged(request, corpora))


def upload(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request)
    if form.is_valid():
        with refusals_on(form):
            corpus = upload_corpus(**form.upload())
            concerns(request, corpus)
            return redirect(corpus)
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
            return redirect(start_training(corpus=corpus, **form.cleaned_data))
    return page(
        request,
        "corpus",
        corpus,
        corpus=corpus,
        form=form,
        labels=corpus.documents.values("label").annotate(count=Count("pk")).order_by("label"),
        documents=corpus.documents.order_by("number")[:PREVIEW_ROWS],
        trainings=corpus.trainings.select_related("job"),
    )


def _choose_columns(request: HttpRequest, corpus: Corpus) -> HttpResponse:
    table = uploaded_table(corpus)
    columns = list(table.frame.columns)
    form = ColumnsForm(posted(request), columns=columns, guess=guess_columns(table))
    if form.is_valid():
        with refusals_on(form):
            return redirect(import_documents(corpus=corpus, **form.cleaned_data))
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
    mark_sensitive(corpus=corpus)
    return redirect(corpus)


@action
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    delete_corpus(corpus=fetch(request, Corpus, pk))
    return redirect("corpus-list")


routes = [
    route("corpora/<int:pk>/sensitive/", sensitive, "corpus-sensitive"),
    route("corpora/", index, "corpus-list"),
    route("corpora/upload/", upload, "corpus-upload"),
    route("corpora/<int:pk>/", detail, "corpus"),
    route("corpora/<int:pk>/delete/", delete, "corpus-delete"),
]

"""Explaining a Hugging Face classifier."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from evaluation.admin.access import is_administrator
from evaluation.admin.corpus_forms import SplitForm, check_hub_name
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
from evaluation.models import Corpus
from evaluation.models.attribution import AttributionRun
from evaluation.training.attribution import delete_attribution, start_attribution
from evaluation.training.explanations import MAX_ITEMS
from modeling.attribution.catalog import DEFAULT_ITEMS, METHODS, AttributionSettings, comma_list
from modeling.splits import check_drawable


class AttributionForm(SplitForm):
    MODEL = ("model", "label_names", "methods")
    field_order = [*MODEL, "items", "mistakes"]
    check_columns = staticmethod(check_drawable)

    model = forms.CharField(
        max_length=1000,
        help_text="A text classifier's name on Hugging Face, such as "
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english.",
    )
    label_names = forms.CharField(
        label="Names for its labels",
        required=False,
        help_text="Only if its own would mean nothing to raters. List them in the model's order, "
        "such as “negative, positive”.",
    )
    methods = forms.MultipleChoiceField(
        choices=[(name, f"{each.title}. {each.description}") for name, each in METHODS.items()],
        initial=list(METHODS),
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one method."},
    )
    items = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_ITEMS,
        help_text=f"If left empty, {DEFAULT_ITEMS}, or as many as there are. Without a GPU, a "
        "short text takes some seconds and a long one some minutes.",
    )
    mistakes = forms.IntegerField(
        label="Mistakes, as a percentage of the items",
        initial=0,
        min_value=0,
        max_value=100,
        required=False,
        help_text="Documents that the model gets wrong. The corpus must use the model's labels.",
    )
    seed = forms.IntegerField(initial=0, min_value=0)

    def __init__(self, data: Any, *, corpus: Corpus, folders: bool) -> None:
        super().__init__(data, corpus=corpus)
        self.fields["split"].help_text = "Only its test rows are drawn."
        self.fields["group"].help_text = "At most one row with each value is drawn."
        if folders:
            self.fields["model"].help_text += " You may also give a folder's full path."
        else:
            self.fields["model"].validators.append(check_hub_name)

    def settings(self) -> AttributionSettings:
        chosen = self.cleaned_data
        return AttributionSettings(
            **{name: chosen[name] for name in ("model", "methods", "items", "seed")},
            mistakes=(chosen["mistakes"] or 0) / 100,
            label_names=comma_list(chosen["label_names"]),
        )


def index(request: HttpRequest) -> HttpResponse:
    return page(
        request,
        "attribution/list",
        "Explain a model",
        records=paged(request, visible(request, AttributionRun).select_related("job")),
        corpora=visible(request, Corpus).filter(size__gt=0)[:20],
    )


def create(request: HttpRequest, pk: int) -> HttpResponse:
    corpus = fetch(request, Corpus, pk)
    if not corpus.imported:
        return redirect(corpus)
    form = AttributionForm(posted(request), corpus=corpus, folders=is_administrator(request))
    if form.is_valid():
        with refusals_on(form):
            run = start_attribution(
                corpus=corpus, settings=form.settings(), actor=actor_of(request), **form.columns()
            )
            return redirect(run)
    return page(request, "attribution/create", "Explain a model", corpus=corpus, form=form)


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    run = fetch(request, AttributionRun, pk)
    if run.explanations:
        return redirect(run.explanations)
    methods = [METHODS[name].title for name in run.settings["methods"]]
    return page(request, "attribution/run", run, run=run, methods=methods)


@action
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    run = fetch(request, AttributionRun, pk)
    delete_attribution(run=run, actor=actor_of(request))
    return redirect("attributionrun-create", run.corpus_id)


routes = [
    route("explain/", index, "attributionrun-list"),
    route("corpora/<int:pk>/explain/", create, "attributionrun-create"),
    route("explain/<int:pk>/", detail, "attributionrun"),
    route("explain/<int:pk>/delete/", delete, "attributionrun-delete"),
]

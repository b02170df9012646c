from typing import Any

import pandas as pd
from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from evaluation.admin.corpus_forms import SplitForm
from evaluation.admin.explanations import heat_map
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
from evaluation.corpora.frames import corpus_columns
from evaluation.models import Corpus, Training
from evaluation.training.crossfit import (
    DEFAULT_FOLDS,
    MAX_FOLDS,
    delete_training,
    start_training,
    try_text,
)
from evaluation.training.experiments.knowledge import read_knowledge
from evaluation.training.explanations import MAX_ITEMS, build_explanations, candidates_of
from modeling.catalog import DEVICES, MODELS, PAPER_MODELS, PRESETS, SOURCES
from modeling.explanations import explain, kinds_of
from modeling.sampling import FALLBACKS, PAPER_ITEMS, fitting_size
from modeling.tagging.documents import Knowledge
from modeling.text import word_spans


class TrainingForm(forms.Form):
    preset = forms.ChoiceField(
        choices=[(name, f"{name.title()}. {each.description}") for name, each in PRESETS.items()],
        initial="best",
        widget=forms.RadioSelect,
    )
    folds = forms.IntegerField(
        initial=DEFAULT_FOLDS,
        min_value=2,
        max_value=MAX_FOLDS,
        help_text="Each document is explained by the models of the fold that held it out.",
    )
    seed = forms.IntegerField(initial=0, min_value=0)


class ModelsForm(SplitForm, TrainingForm):
    """Every choice that training and experiments share."""

    models = forms.MultipleChoiceField(
        choices=[(name, model.title) for name, model in MODELS.items()],
        initial=list(PAPER_MODELS),
        widget=forms.CheckboxSelectMultiple,
        help_text="2L models read words and then sentences. Fine-tuning takes hours without a GPU.",
        error_messages={"required": "Choose at least one model."},
    )
    knowledge = forms.ChoiceField(
        label="Concepts from",
        choices=[(name, source.title) for name, source in SOURCES.items()],
        initial="wordnet",
        help_text="BabelNet, UMLS and an installed MetaMap must first be set up on the server. "
        "BabelNet is sent the documents.",
    )
    knowledge_file = forms.FileField(
        label="Its file",
        required=False,
        help_text="Only for a table, with the columns term and concept, or for MetaMap's output.",
    )
    device = forms.ChoiceField(
        choices=list(zip(DEVICES, ["A GPU if there is one", "CPU", "GPU"], strict=True))
    )
    field_order = [
        "models",
        "preset",
        "knowledge",
        "knowledge_file",
        "device",
        "seed",
        "split",
        "group",
    ]

    def settings(self) -> dict[str, Any]:
        names = ("models", "preset", "seed", "device")
        return {name: self.cleaned_data[name] for name in names} | self.columns()

    def chosen_knowledge(self, corpus: Corpus) -> Knowledge:
        source, file = self.cleaned_data["knowledge"], self.cleaned_data["knowledge_file"]
        return read_knowledge(source, file, corpus_columns(corpus)["text"])


class TextForm(forms.Form):
    text = forms.CharField(max_length=20_000, widget=forms.Textarea(attrs={"rows": 3}))

    def clean_text(self) -> str:
        if not word_spans(text := self.cleaned_data["text"]):
            raise forms.ValidationError("Write at least one word.")
        return text


class SampleForm(forms.Form):
    items = forms.IntegerField(
        initial=PAPER_ITEMS,
        min_value=1,
        max_value=MAX_ITEMS,
        help_text="Documents that every model got right, equal numbers per topic: half with a "
        "probability over .90, and half from .80 to .90.",
    )
    wording = forms.ChoiceField(
        choices=[
            ("paper", "The paper's: “salmon as a(n) food_fish”"),
            ("plain", "Plain: “salmon as a food fish”"),
        ],
        initial="paper",
        widget=forms.RadioSelect,
    )
    fallback = forms.ChoiceField(
        label="If a topic has too few documents in a band",
        choices=[(name, f"{name.title()}. {text}") for name, text in FALLBACKS.items()],
        initial="none",
        widget=forms.RadioSelect,
    )
    mistakes = forms.IntegerField(
        label="Mistakes, as a percentage of the items",
        initial=0,
        min_value=0,
        max_value=100,
        required=False,
        help_text="Documents that every model gave the same wrong label. A study of decisions "
        "with advice needs some.",
    )
    controls = forms.BooleanField(
        label="Add two control conditions",
        required=False,
        help_text="Six random words, and the six with the highest TF-IDF.",
    )
    any_items = forms.BooleanField(
        label="Draw any document, as the paper does",
        required=False,
        help_text="Otherwise, documents whose explanations all differ come first.",
    )
    seed = forms.IntegerField(initial=0, min_value=0)

    def fit_to(self, candidates: pd.DataFrame) -> None:
        """Start from choices that this corpus can fill, and say what it can."""
        sizes = {fallback: fitting_size(candidates, fallback=fallback) for fallback in FALLBACKS}
        if sizes["none"] == PAPER_ITEMS:
            return
        fallback = "none" if sizes["none"] else "nearest"
        self.initial.update(items=sizes[fallback] or PAPER_ITEMS, fallback=fallback)
        self.fields["items"].help_text += (
            f" This corpus fills {sizes['none']} of the paper's {PAPER_ITEMS} items that way, and "
            f"{sizes['nearest']} with the fallback “Nearest”."
        )

    def clean_mistakes(self) -> float:
        return (self.cleaned_data["mistakes"] or 0) / 100


def index(request: HttpRequest) -> HttpResponse:
    trainings = visible(request, Training).defer("knowledge").select_related("job")
    records = paged(request, trainings.prefetch_related("trained"))
    return page(request, "training_list", "Models", records=records)


def create(request: HttpRequest, pk: int) -> HttpResponse:
    corpus = fetch(request, Corpus, pk)
    if not corpus.imported:
        return redirect(corpus)
    form = ModelsForm(posted(request), request.FILES or None, corpus=corpus)
    if form.is_valid():
        with refusals_on(form):
            choices = form.settings() | {"folds": form.cleaned_data["folds"]}
            knowledge = form.chosen_knowledge(corpus)
            return redirect(
                start_training(
                    corpus=corpus, knowledge=knowledge, actor=actor_of(request), **choices
                )
            )
    return page(request, "experiments/form", f"Train models on {corpus}", form=form, submit="Train")


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    training = fetch(request, Training, pk)
    form = SampleForm(posted(request))
    if training.job.done:
        form.fit_to(candidates_of(training))
    if form.is_valid():
        with refusals_on(form):
            return redirect(
                build_explanations(training=training, actor=actor_of(request), **form.cleaned_data)
            )
    models = training.finished_models
    return page(
        request,
        "training",
        training,
        training=training,
        form=form,
        models=models,
        balances=[
            (model, max(1, *model.balance["histogram"])) for model in models if model.balance
        ],
        warnings=training.collapse_warnings,
    )


def try_a_text(request: HttpRequest, pk: int) -> HttpResponse:
    training = fetch(request, Training, pk)
    form, results = TextForm(posted(request)), []
    if form.is_valid():
        with refusals_on(form):
            text = form.cleaned_data["text"]
            for model, reading in try_text(training, text).items():
                kinds = kinds_of([model]).items()
                terms = {kind.title: explain(name, reading, "plain") for name, kind in kinds}
                results.append((MODELS[model].title, reading, heat_map(text, reading), terms))
    return page(
        request, "training_try", "Try a text", training=training, form=form, results=results
    )


@action
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    delete_training(training=fetch(request, Training, pk), actor=actor_of(request))
    return redirect("training-list")


routes = [
    route("models/", index, "training-list"),
    route("corpora/<int:pk>/train/", create, "training-create"),
    route("models/<int:pk>/try/", try_a_text, "training-try"),
    route("models/<int:pk>/", detail, "training"),
    route("models/<int:pk>/delete/", delete, "training-delete"),
]

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from evaluation.admin.pages import action, fetch, page, paged, posted, refusals_on, route, visible
from evaluation.explanations import MAX_ITEMS, PAPER_ITEMS, build_explanations
from evaluation.models import Training
from evaluation.training import DEFAULT_FOLDS, MAX_FOLDS, collapse_warnings, delete_training
from modeling.catalog import PRESETS
from modeling.sampling import FALLBACKS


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


class SampleForm(forms.Form):
    items = forms.IntegerField(
        initial=PAPER_ITEMS,
        min_value=1,
        max_value=MAX_ITEMS,
        help_text="Documents that both models got right, equal numbers per topic: half with a "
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
    seed = forms.IntegerField(initial=0, min_value=0)


def index(request: HttpRequest) -> HttpResponse:
    trainings = visible(request, Training).select_related("job").prefetch_related("trained")
    return page(request, "training_list", "Models", records=paged(request, trainings))


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    training = fetch(request, Training, pk)
    form = SampleForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            return redirect(build_explanations(training=training, **form.cleaned_data))
    models = list(training.trained.all())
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
        warnings=collapse_warnings(training),
    )


@action
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    delete_training(training=fetch(request, Training, pk))
    return redirect("training-list")


routes = [
    route("models/", index, "training-list"),
    route("models/<int:pk>/", detail, "training"),
    route("models/<int:pk>/delete/", delete, "training-delete"),
]

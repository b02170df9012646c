from dataclasses import dataclass

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect

from evaluation.admin.pages import (
    action,
    actor_of,
    fetch,
    logged_download,
    page,
    paged,
    posted,
    refusals_on,
    route,
    visible,
)
from evaluation.admin.projects import UploadForm
from evaluation.admin.stimuli import table_page
from evaluation.collection.display import content_of
from evaluation.design.screens import Part
from evaluation.models import ExplanationSet
from evaluation.stimuli.imported_explanations import (
    add_conditions,
    describe_import,
    import_explanations,
)
from evaluation.stimuli.sets import delete_explanations
from evaluation.studies.study_file import set_lines
from evaluation.training.explanations import held_out_readings
from modeling.catalog import MODELS
from modeling.readings import Reading, Token


@dataclass(frozen=True)
class Shade:
    """A stretch of a document: a token with its heat from 0 to 100, or the text between two."""

    text: str
    token: Token | None = None
    heat: int = 0


def heat_map(text: str, reading: Reading) -> list[Shade]:
    hottest = max(token.attention for token in reading.tokens)
    shades, end = [], 0
    for token in reading.tokens:
        shades.append(Shade(text[end : token.start]))
        end = token.end
        shades.append(Shade(text[token.start : end], token, round(100 * token.attention / hottest)))
    return [*shades, Shade(text[end:])]


def index(request: HttpRequest) -> HttpResponse:
    sets = visible(request, ExplanationSet).annotate(size=Count("items")).order_by("-pk")
    return page(request, "explanation_list", "Stimuli", records=paged(request, sets))


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    explanations = fetch(request, ExplanationSet, pk)
    if explanations.is_table:
        return table_page(request, explanations)
    topics = sorted(set(explanations.items.values_list("true_label", flat=True)) - {""})
    items = explanations.items.prefetch_related("stimuli__condition")
    if (topic := request.GET.get("topic")) in topics:
        items = items.filter(true_label=topic)
    shown = paged(request, items, size=10)
    training = explanations.training
    readings = held_out_readings(training, [item.document_id for item in shown]) if training else {}
    return page(
        request,
        "explanations",
        explanations,
        explanations=explanations,
        measured=[each for each in explanations.conditions.all() if each.faithfulness],
        records=shown,
        topics=topics,
        chosen_topic=topic,
        cards=[
            (
                item,
                [
                    (
                        each,
                        content_of(
                            Part(column="explanation", label=""), {"explanation": each.content}
                        ).html,
                    )
                    for each in item.stimuli.all()
                ],
                {
                    model.title: heat_map(item.text, reading)
                    for name, model in MODELS.items()
                    if (reading := readings.get((item.document_id, name)))
                },
            )
            for item in shown
        ],
    )


class ConditionsForm(forms.Form):
    file = UploadForm.base_fields["file"]


def upload(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request)
    if form.is_valid():
        with refusals_on(form), form.upload() as given:
            explanations = import_explanations(actor=actor_of(request), **given)
            return _imported(request, explanations)
    return page(request, "explanation_import", "Import explanations", form=form)


def extend(request: HttpRequest, pk: int) -> HttpResponse:
    explanations = fetch(request, ExplanationSet, pk)
    form = ConditionsForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_on(form):
            return _imported(
                request,
                add_conditions(
                    explanations=explanations, actor=actor_of(request), **form.cleaned_data
                ),
            )
    return page(
        request, "explanation_import", "Add conditions", form=form, explanations=explanations
    )


def _imported(request: HttpRequest, explanations: ExplanationSet) -> HttpResponse:
    messages.success(request, " ".join(["Imported.", *describe_import(explanations)]))
    return redirect(explanations)


def download(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    explanations = fetch(request, ExplanationSet, pk)
    kind = "stimuli" if explanations.is_table else "explanations"
    lines, filename = set_lines(explanations), f"{kind}-{pk}.jsonl"
    return logged_download(
        request, explanations, lines, filename, "application/jsonl; charset=utf-8"
    )


@action
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    delete_explanations(explanations=fetch(request, ExplanationSet, pk), actor=actor_of(request))
    return redirect("explanationset-list")


routes = [
    route("explanations/import/", upload, "explanationset-import"),
    route("explanations/<int:pk>/add/", extend, "explanationset-extend"),
    route("explanations/<int:pk>/download/", download, "explanationset-download"),
    route("explanations/", index, "explanationset-list"),
    route("explanations/<int:pk>/", detail, "explanationset"),
    route("explanations/<int:pk>/delete/", delete, "explanationset-delete"),
]

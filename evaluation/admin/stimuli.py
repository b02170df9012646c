"""Importing any table of stimuli, and reading it back."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.text import Truncator

from analysis.stimuli import REAL
from evaluation.admin.pages import actor_of, fetch, page, paged, refusals_on, route
from evaluation.admin.projects import UploadForm
from evaluation.design.formats.media import media_path
from evaluation.design.markup import direction
from evaluation.models import Asset, ExplanationSet, Item
from evaluation.stimuli.media.responses import StoredFile, file_response
from evaluation.stimuli.tables import describe_table, import_stimuli

_LONGEST_CELL = 2000


class StimuliForm(UploadForm):
    media = forms.FileField(  # type: ignore[assignment]
        label="Images or audio",
        required=False,
        widget=forms.FileInput({"accept": ".zip"}),
        help_text="If the table names any: a zip of those files, or of their folder.",
    )
    field_order = ["file", "media"]


def upload(request: HttpRequest) -> HttpResponse:
    form = StimuliForm(request)
    if form.is_valid():
        with refusals_on(form), form.upload() as given:
            stimuli = import_stimuli(actor=actor_of(request), **given)
            if request.GET.get("then") != "study":
                return redirect(stimuli)
            messages.success(request, " ".join(["Imported.", *describe_table(stimuli)]))
            return redirect("study-create", stimuli.pk)
    return page(request, "stimuli_import", "Import a table of stimuli", form=form)


def table_page(request: HttpRequest, stimuli: ExplanationSet) -> HttpResponse:
    roles = list(stimuli.items.order_by("role").values_list("role", flat=True).distinct())
    items = stimuli.items.prefetch_related("stimuli__condition")
    if (role := request.GET.get("role")) in roles:
        items = items.filter(role=role)
    shown = paged(request, items, size=10)
    assets = {each.path: each for each in stimuli.assets.all()}
    return page(
        request,
        "stimuli",
        stimuli,
        stimuli=stimuli,
        understood=describe_table(stimuli),
        roles=roles if roles != [REAL] else [],
        chosen_role=role if role in roles else "",
        records=shown,
        cards=[_card(item, stimuli.columns, assets) for item in shown],
    )


def asset(request: HttpRequest, pk: int, asset_pk: int) -> HttpResponseBase:
    """For the set's page and for previews."""
    found = get_object_or_404(fetch(request, ExplanationSet, pk).assets, pk=asset_pk)
    return file_response(request, StoredFile.of(found))


def _card(item: Item, columns: list[str], assets: Mapping[str, Asset]) -> dict[str, Any]:
    """A cell that is the same under every condition stands once."""
    rows = {stimulus.condition: stimulus.cells for stimulus in item.stimuli.all()}
    first = next(iter(rows.values()))
    columns = [column for column in columns if column != "role"]
    shared = [c for c in columns if all(row[c] == first[c] for row in rows.values())]
    own = [column for column in columns if column not in shared]
    return {
        "item": item,
        "role": "" if item.role == REAL else item.role,
        "shared": _cells(first, shared, assets),
        "conditions": [(condition, _cells(row, own, assets)) for condition, row in rows.items()],
    }


def _cells(
    row: Mapping[str, str], columns: list[str], assets: Mapping[str, Asset]
) -> list[tuple[str, str, str, Asset | None]]:
    texts = {column: Truncator(row[column]).chars(_LONGEST_CELL) for column in columns}
    return [
        (column, text, direction(text), assets.get(media_path(text)))
        for column, text in texts.items()
        if text
    ]


routes = [
    route("stimuli/import/", upload, "stimuli-import"),
    route("explanations/<int:pk>/media/<int:asset_pk>/", asset, "explanationset-asset"),
]

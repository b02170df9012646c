"""Importing any table of stimuli, and reading it back."""

from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator

from analysis.stimuli import REAL
from evaluation.admin.pages import actor_of, page, paged, refusals_on, route
from evaluation.admin.projects import UploadForm
from evaluation.design.markup import direction
from evaluation.models import ExplanationSet, Item
from evaluation.stimuli.tables import describe_table, import_stimuli

_LONGEST_CELL = 2000


def upload(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request)
    if form.is_valid():
        with refusals_on(form):
            stimuli = import_stimuli(actor=actor_of(request), **form.upload())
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
    return page(
        request,
        "stimuli",
        stimuli,
        stimuli=stimuli,
        understood=describe_table(stimuli),
        roles=roles if roles != [REAL] else [],
        chosen_role=role if role in roles else "",
        records=shown,
        cards=[_card(item, stimuli.columns) for item in shown],
    )


def _card(item: Item, columns: list[str]) -> dict[str, Any]:
    """A cell that is the same under every condition stands once."""
    rows = {stimulus.condition: stimulus.cells for stimulus in item.stimuli.all()}
    first = next(iter(rows.values()))
    columns = [column for column in columns if column != "role"]
    shared = [c for c in columns if all(row[c] == first[c] for row in rows.values())]
    own = [column for column in columns if column not in shared]
    return {
        "item": item,
        "role": "" if item.role == REAL else item.role,
        "shared": _cells(first, shared),
        "conditions": [(condition, _cells(row, own)) for condition, row in rows.items()],
    }


def _cells(row: Mapping[str, str], columns: list[str]) -> list[tuple[str, str, str]]:
    texts = {column: Truncator(row[column]).chars(_LONGEST_CELL) for column in columns}
    return [(column, text, direction(text)) for column, text in texts.items() if text]


routes = [route("stimuli/import/", upload, "stimuli-import")]

import json

from django.contrib import messages
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse

from evaluation.admin.access import EDITORS, concerns, may, require_editor, require_spending
from evaluation.admin.pages import action, attachment, back, fetch, page, paged, route
from evaluation.models import Participation, Study
from evaluation.participants import quality
from evaluation.participants.privacy import (
    erase_participant,
    known_id,
    people_lines,
    personal_data,
)
from evaluation.recruiting.accounts import money_summary
from evaluation.studies.design import FLAGS


def index(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    sees_ids = may(request, study.project, role__in=EDITORS)
    people = study.participations.select_related("participant").order_by("-pk")
    if wanted := request.GET.get("find", "").strip().replace("\0", ""):
        matches = Q(participant__pseudonym__iexact=wanted) | Q(completion_code__iexact=wanted)
        people = people.filter(
            matches | Q(participant__external_id__iexact=wanted) if sees_ids else matches
        )
    if request.GET.get("flagged"):
        people = people.exclude(flags=[])
    records = paged(request, people)
    rows = [
        (each, sees_ids and known_id(each.participant), [FLAGS[flag] for flag in each.flags])
        for each in records
    ]
    return page(request, "people", f"People in {study}", study=study, records=records, rows=rows)


def download(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    study = fetch(request, Study, pk)
    require_editor(request, study.project)
    filename = f"{'simulated-' if study.simulated else ''}study-{study.pk}-participants.csv"
    return attachment(people_lines(study), filename, "text/csv; charset=utf-8")


def _person(request: HttpRequest, pk: int) -> Participation:
    participation = fetch(request, Participation, pk)
    require_editor(request, participation.study.project)
    concerns(request, participation.study, participation.participant.pseudonym)
    return participation


def export(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    participant = _person(request, pk).participant
    data = json.dumps(personal_data(participant), cls=DjangoJSONEncoder, indent=2)
    return attachment([data], f"{participant.pseudonym}.json", "application/json")


@action
def exclude(request: HttpRequest, pk: int) -> HttpResponse:
    participation = _person(request, pk)
    if money_summary(participation.study):  # Their replacement is bought.
        require_spending(request, participation.study.project)
    quality.exclude(participation=participation, reason=request.POST.get("reason", ""))
    return back(request)


@action
def include(request: HttpRequest, pk: int) -> HttpResponse:
    quality.include(participation=_person(request, pk))
    return back(request)


@action
def erase(request: HttpRequest, pk: int) -> HttpResponse:
    participant = _person(request, pk).participant
    erase_participant(participant=participant)
    messages.success(request, f"{participant}'s answers and ids are erased from this project.")
    return back(request)


routes = [
    route("studies/<int:pk>/people/", index, "study-people"),
    route("studies/<int:pk>/people.csv", download, "people-download"),
    route("people/<int:pk>/export/", export, "person-export"),
    route("people/<int:pk>/exclude/", exclude, "person-exclude"),
    route("people/<int:pk>/include/", include, "person-include"),
    route("people/<int:pk>/erase/", erase, "person-erase"),
]

import json

from django.contrib import messages
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect

from analysis.consensus import Unrelated
from evaluation.admin.access import require_editor, require_spending, sees_ids
from evaluation.admin.pages import (
    action,
    actor_of,
    back,
    fetch,
    logged_download,
    page,
    paged,
    route,
)
from evaluation.collection import quality
from evaluation.collection.clocks import SIGNALS
from evaluation.design.flags import FLAGS
from evaluation.models import Participation, Study
from evaluation.recruiting.invitations import revoke_invitations
from evaluation.recruiting.privacy import erase_unstarted, never_started_by
from evaluation.reports.evidence import flag_evidence, unrelated_people
from evaluation.reports.prepared import is_large
from evaluation.studies.recruiting_settings import paid_recruitment
from evaluation.workflows.privacy import (
    erase_participant,
    known_id,
    people_lines,
    personal_data,
)


def index(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    with_ids = sees_ids(request, study.project)
    people = study.participations.select_related("participant").order_by("-pk")
    if wanted := request.GET.get("find", "").strip().replace("\0", ""):
        matches = Q(participant__pseudonym__iexact=wanted) | Q(completion_code__iexact=wanted)
        people = people.filter(
            matches | Q(participant__external_id__iexact=wanted) if with_ids else matches
        )
    uncompared = _is_left_uncompared(request, study)
    unrelated = {} if uncompared else unrelated_people(study)
    if request.GET.get("flagged"):
        people = people.filter(~Q(flags=[]) | Q(participant__pseudonym__in=list(unrelated)))
    records = paged(request, people)
    rows = [
        (each, with_ids and known_id(each.participant), _titled(each, unrelated))
        for each in records
    ]
    unstarted = never_started_by(study.project_id, wanted) if wanted and with_ids else []
    context = {"study": study, "records": records, "rows": rows, "unstarted": len(unstarted)}
    return page(request, "people", f"People in {study}", uncompared=uncompared, **context)


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    """The evidence for someone's flags. It shows no answer, so it is not a look at the results."""
    person = fetch(request, Participation, pk)
    answers = person.answers.order_by("trial__position").values_list(
        "trial__position", "trial__role", "page_ms", "server_ms", "signals"
    )
    trials = [
        (position, role, _seconds(page_ms), _seconds(server_ms), [SIGNALS[s] for s in signals])
        for position, role, page_ms, server_ms, signals in answers
    ]
    uncompared = _is_left_uncompared(request, person.study)
    flags = _titled(person, {} if uncompared else unrelated_people(person.study))
    context = {"study": person.study, "person": person, "flags": flags, "trials": trials}
    title = f"{person.participant} in {person.study}"
    return page(request, "person", title, uncompared=uncompared, **context)


def _is_left_uncompared(request: HttpRequest, study: Study) -> bool:
    """Comparing everyone's answers takes seconds in a large study, so it waits to be asked for."""
    return study.records_signs and not request.GET.get("flagged") and is_large(study)


def _titled(person: Participation, unrelated: dict[str, Unrelated]) -> list[tuple[str, str]]:
    return [(FLAGS[flag], text) for flag, text in flag_evidence(person, unrelated).items()]


def _seconds(milliseconds: int | None) -> str:
    return "–" if milliseconds is None else f"{milliseconds / 1000:.1f}"


def download(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    study = fetch(request, Study, pk)
    require_editor(request, study.project)
    filename = f"{'simulated-' if study.simulated else ''}study-{study.pk}-participants.csv"
    return logged_download(request, study, people_lines(study), filename, "text/csv; charset=utf-8")


def _person(request: HttpRequest, pk: int) -> Participation:
    participation = fetch(request, Participation, pk)
    require_editor(request, participation.study.project)
    return participation


def _require_right_to_replace(request: HttpRequest, participation: Participation) -> None:
    """A paid study that is still running buys a place for anyone who stops counting."""
    study = participation.study
    running = not study.simulated and study.state != Study.State.CLOSED
    if running and participation.state in Participation.HOLDING and paid_recruitment(study):
        require_spending(request, study.project)


def export(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    participation = _person(request, pk)
    participant = participation.participant
    data = json.dumps(personal_data(participant), cls=DjangoJSONEncoder, indent=2)
    filename = f"{participant.pseudonym}.json"
    return logged_download(request, participation.study, [data], filename, "application/json")


@action
def exclude(request: HttpRequest, pk: int) -> HttpResponse:
    participation = _person(request, pk)
    _require_right_to_replace(request, participation)
    quality.exclude(
        participation=participation, reason=request.POST.get("reason", ""), actor=actor_of(request)
    )
    return back(request)


@action
def include(request: HttpRequest, pk: int) -> HttpResponse:
    quality.include(participation=_person(request, pk), actor=actor_of(request))
    return back(request)


@action
def erase(request: HttpRequest, pk: int) -> HttpResponse:
    participant = _person(request, pk).participant
    for participation in participant.participations.all():
        _require_right_to_replace(request, participation)
    erase_participant(participant=participant, actor=actor_of(request))
    messages.success(request, f"{participant}'s answers and ids are erased from this project.")
    return back(request)


@action
def erase_by_id(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    erase_unstarted(study=study, own_id=request.POST.get("id", "").strip(), actor=actor_of(request))
    messages.success(request, "The submissions that they never started are erased.")
    return redirect("study-people", pk)


@action
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    study, numbers = fetch(request, Study, pk), request.POST.get("numbers", "")
    revoke_invitations(
        study=study, numbers=numbers.replace(",", " ").split(), actor=actor_of(request)
    )
    messages.success(request, "Revoked. Anyone who has already started keeps their place.")
    return redirect(study)


routes = [
    route("studies/<int:pk>/invitations/revoke/", revoke, "study-revoke"),
    route("studies/<int:pk>/people/erase/", erase_by_id, "people-erase"),
    route("studies/<int:pk>/people/", index, "study-people"),
    route("studies/<int:pk>/people.csv", download, "people-download"),
    route("people/<int:pk>/", detail, "person"),
    route("people/<int:pk>/export/", export, "person-export"),
    route("people/<int:pk>/exclude/", exclude, "person-exclude"),
    route("people/<int:pk>/include/", include, "person-include"),
    route("people/<int:pk>/erase/", erase, "person-erase"),
]

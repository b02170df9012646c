"""What else the recruiter offers about people: filters, messages, returns and demographics."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from evaluation.admin.access import require_editor
from evaluation.admin.pages import (
    action,
    actor_of,
    explains_refusals,
    fetch,
    page,
    posted,
    refusals_on,
    route,
)
from evaluation.admin.recruiting_forms import MessageForm, ReasonForm
from evaluation.admin.recruiting_payments import done, may_repeat, numbers, recruitment_for
from evaluation.errors import Refused
from evaluation.models import Study
from evaluation.recruiting import messages
from evaluation.recruiting.checklist import find_filters
from evaluation.recruiting.demographics import request_demographics

_FILTERS_SHOWN = 40


@explains_refusals
def filters(request: HttpRequest, pk: int) -> HttpResponse:
    study, word = fetch(request, Study, pk), request.GET.get("word", "").strip()
    require_editor(request, study.project)
    context: dict[str, object] = {"study": study, "word": word}
    try:
        found = find_filters(study, word)
        context |= {"filters": found[:_FILTERS_SHOWN], "total": len(found)}
    except Refused as refusal:
        context["problem"] = refusal
    return page(request, "recruiting/filters", "Prolific's filters", **context)


@explains_refusals
@may_repeat
def write(request: HttpRequest, pk: int) -> HttpResponse:
    """To one person, or else to everyone who finished."""
    recruitment = recruitment_for(request, pk, for_work_done=True)
    require_editor(request, recruitment.study.project)  # Messages can name people.
    chosen = numbers(request.GET.getlist("person"))[:1]
    row = get_object_or_404(recruitment.submissions, pk=chosen[0]) if chosen else None
    people, form = chosen or messages.finishers(recruitment), MessageForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            count = messages.send_message(
                recruitment=recruitment, people=people, actor=actor_of(request), **form.cleaned_data
            )
            return done(request, pk, f"{count:,} will get the message in a moment.")
    context = {"recruitment": recruitment, "form": form, "person": row, "count": len(people)}
    try:
        received = messages.received_messages(recruitment)
        context["received"] = [each for each in received if not row or str(each.person) == str(row)]
    except Refused as refusal:
        context["problem"] = refusal
    title = f"Write to {row}" if row else "Messages"
    return page(request, "recruiting/messages", title, study=recruitment.study, **context)


@explains_refusals
@may_repeat
def ask_to_return(request: HttpRequest, pk: int, person: int) -> HttpResponse:
    recruitment = recruitment_for(request, pk)  # Their place is filled again.
    row, form = get_object_or_404(recruitment.submissions, pk=person), ReasonForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            messages.ask_to_return(
                recruitment=recruitment, person=person, actor=actor_of(request), **form.cleaned_data
            )
            return done(request, pk, f"{row} will be asked in a moment.")
    context = {"study": recruitment.study, "recruiter": recruitment.recruiter, "form": form}
    return page(request, "recruiting/return", f"Ask {row} to return the study", **context)


@action
@may_repeat
def demographics(request: HttpRequest, pk: int) -> HttpResponse:
    recruitment = recruitment_for(request, pk, for_work_done=True)
    request_demographics(recruitment=recruitment, actor=actor_of(request))
    return done(request, pk, "The demographics will be in the reviewer pack in a moment.")


routes = [
    route("studies/<int:pk>/filters/", filters, "study-filters"),
    route("studies/<int:pk>/messages/", write, "study-messages"),
    route("studies/<int:pk>/returns/<int:person>/", ask_to_return, "study-return"),
    route("studies/<int:pk>/demographics/", demographics, "study-demographics"),
]

"""Choosing a recruiter, and launching."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render

from evaluation.admin.access import require_editor, sees_balance
from evaluation.admin.pages import (
    action,
    actor_of,
    explains_refusals,
    fetch,
    logged_download,
    page,
    posted,
    refusals_on,
    require_spending,
    route,
)
from evaluation.admin.recruiting_forms import recruiting_form
from evaluation.design.recruiting import LINK
from evaluation.models import Study
from evaluation.recruiting.checklist import launch_checklist
from evaluation.recruiting.invitations import invitations_csv
from evaluation.recruiting.launching import go_past_pilot, launch_by_link, launch_paid
from evaluation.studies.checks import launch_warnings
from evaluation.studies.recruiting_settings import (
    parse_amount,
    recruiting_of,
    require_paid,
    set_recruiting,
)
from evaluation.workflows.rehearsal import start_rehearsal
from hits.catalog import RECRUITERS


def set_up(request: HttpRequest, pk: int, recruiter: str) -> HttpResponse:
    study = fetch(request, Study, pk)
    if recruiter != LINK and recruiter not in RECRUITERS:
        raise Http404
    current = recruiting_of(study)
    form = recruiting_form(recruiter, posted(request), current.model_dump())
    if form.is_valid():
        # What only study.toml can set is kept.
        kept = current.chosen if current.recruiter == recruiter else {}
        with refusals_on(form):
            set_recruiting(
                study, kept | form.cleaned_data | {"recruiter": recruiter}, actor=actor_of(request)
            )
            return redirect(study) if recruiter == LINK else redirect("study-launch", pk)
    client = RECRUITERS[recruiter].client if recruiter != LINK else None
    title = f"Recruit through {client.label}" if client else "Recruit by link"
    notice = client.notice if client else ""
    return page(
        request,
        "recruiting/settings",
        title,
        study=study,
        form=form,
        paid=bool(client),
        notice=notice,
    )


@explains_refusals
def launch(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    if request.method != "POST":
        if not (study.is_draft and recruiting_of(study).paid):
            return redirect(study)
        checklist = launch_checklist(study, with_balance=sees_balance(request, study.project))
        context = {"checklist": checklist, "warnings": launch_warnings(study)}
        return page(request, "recruiting/launch", f"Launch {study}", study=study, **context)
    if "budget" not in request.POST:
        return redirect(launch_by_link(study=study, actor=actor_of(request)))
    require_spending(request, study.project)
    launch_paid(
        study=study,
        budget=parse_amount(request.POST["budget"]),
        pilot="pilot" in request.POST,
        version=request.POST.get("version", ""),
        actor=actor_of(request),
    )
    return redirect(study)


def listing(request: HttpRequest, pk: int) -> HttpResponse:
    return render(
        request, "researcher/recruiting/listing.html", {"study": fetch(request, Study, pk)}
    )


@action
def past_pilot(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    require_spending(request, study.project)
    go_past_pilot(recruitment=require_paid(study), actor=actor_of(request))
    return redirect(study)


@action
def rehearse(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    return redirect(
        start_rehearsal(
            study=study, recruiter=request.POST.get("recruiter", ""), actor=actor_of(request)
        )
    )


@explains_refusals
def invitations(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    study = fetch(request, Study, pk)
    require_editor(request, study.project)
    site = settings.PUBLIC_URL or request.build_absolute_uri("/")[:-1]
    rows = invitations_csv(study, site)
    return logged_download(request, study, rows, f"invitations-{pk}.csv", "text/csv")


routes = [
    route("studies/<int:pk>/recruiting/<slug:recruiter>/", set_up, "study-recruiting"),
    route("studies/<int:pk>/launch/", launch, "study-launch"),
    route("studies/<int:pk>/listing/", listing, "study-listing"),
    route("studies/<int:pk>/past-pilot/", past_pilot, "study-past-pilot"),
    route("studies/<int:pk>/rehearse/", rehearse, "study-rehearse"),
    route("studies/<int:pk>/invitations.csv", invitations, "study-invitations"),
]

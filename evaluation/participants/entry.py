"""Arriving at a study."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from evaluation.models import Study
from evaluation.participants.claims import (
    NoPlace,
    check_place,
    claim_block,
    existing_participation,
)
from evaluation.participants.pages import Pages
from evaluation.participants.views import participant_view
from evaluation.recruiting.exits import exit_for
from hits.link import BadArrival, arrival_by_link, new_visit


@participant_view
def entry(request: HttpRequest, code: str) -> HttpResponse:
    """Only agreeing claims a block. Looking, as a link preview does, changes nothing."""
    study = get_object_or_404(Study, code=code)
    pages = Pages(study)
    try:
        visit = request.POST.get("visit", "") if request.method == "POST" else new_visit()
        arrival = arrival_by_link(request.GET.dict(), visit)
        if known := existing_participation(study, arrival):
            return redirect(known)
        if request.method != "POST":
            check_place(study)
            return pages.consent()
        if request.POST.get("consent") != "yes":
            return pages.notice("declined", exit_for(study, None, "declined"))
        return redirect(claim_block(study=study, arrival=arrival))
    except BadArrival:
        return pages.notice("bad_link", status=400)
    except NoPlace as refusal:
        return pages.notice(refusal.wording)

"""Arriving at a study."""

import os

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.cache import cache_control
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from evaluation.collection.claims import NoPlace, check_place, claim_block, participations_of
from evaluation.collection.pages import Pages
from evaluation.core.compiled import CompiledRecord
from evaluation.design.recruiting import RecruitingSettings
from evaluation.models import Participation, Study
from evaluation.models.recruiting import Recruitment
from evaluation.rater_site.views import participant_view
from evaluation.recruiting import arrivals
from evaluation.recruiting.exits import exit_for, recruitment_of
from evaluation.recruiting.invitations import arrival_by_invitation
from hits.catalog import RECRUITERS
from hits.link import Arrival, BadArrival, arrival_by_link, new_visit
from hits.recruiter import RecruiterError

_study = CompiledRecord(Study, lambda code: Study.objects.filter(code=code))


# The browser may keep this page, so that Back shows the very form that someone agreed on.
@cache_control(private=True, no_cache=True)
@participant_view
def entry(request: HttpRequest, code: str) -> HttpResponse:
    """Only agreeing claims a block. Looking, as a link preview does, changes nothing."""
    if not (study := _study.first(code)):
        raise Http404
    if recruitment := recruitment_of(study):
        study.recruitment = recruitment
    recruiting = recruitment.parsed_settings if recruitment else RecruitingSettings()
    pages = Pages(study)
    try:
        if not (recruitment and recruiting.paid):
            return _by_link(request, study, recruiting)
        return _from_recruiter(request, recruitment)
    except BadArrival:
        return pages.notice("bad_link", status=400)
    except NoPlace as refusal:
        return pages.notice(refusal.wording, exit_for(study, None, "turned_away"))
    except arrivals.NotVouchedFor:
        return pages.notice("no_such_place", status=403)
    except RecruiterError:
        return pages.notice("unverified", status=503)


@csrf_exempt
@require_POST
def webhook(request: HttpRequest, recruiter: str) -> HttpResponse:
    """Nothing in a delivery is believed. It only makes us read sooner, so a repeat is harmless."""
    if recruiter not in RECRUITERS:
        raise Http404
    if not RECRUITERS[recruiter].client.is_signed(os.environ, request.headers, request.body):
        return HttpResponse(status=403)
    live = Recruitment.objects.filter(settings__recruiter=recruiter).exclude(due_at=None)
    live.update(sync_due=timezone.now())
    return HttpResponse(status=204)


def _by_link(request: HttpRequest, study: Study, recruiting: RecruitingSettings) -> HttpResponse:
    arrival = _link_arrival(request, study, recruiting)
    agrees = request.POST.get("consent") == "yes"  # A claim finds an earlier place by itself.
    if not agrees and (earlier := participations_of(study, arrival)):
        return _back_to(request, earlier[0])
    # Sending a form to the page's own address would drop the page that the browser keeps for Back.
    open_link = "" if arrival.identified else f"?{request.GET.urlencode()}&_sent"
    try:
        if agrees:
            return redirect(claim_block(study=study, arrival=arrival))
        if request.method == "POST":
            return _declined(study)
        check_place(study, arrival, earlier=[])
    except NoPlace as refusal:
        if arrival.identified or study.is_draft:
            raise
        way_out = exit_for(study, None, "turned_away")
        return Pages(study).no_place(refusal.wording, way_out, open_link, visit=arrival.person)
    return Pages(study).consent(open_link)


def _link_arrival(request: HttpRequest, study: Study, recruiting: RecruitingSettings) -> Arrival:
    if recruiting.invitations:
        return arrival_by_invitation(study, request.GET.get("invitation", ""))
    visit = request.POST.get("visit", "") if request.method == "POST" else new_visit()
    arrival = arrival_by_link(request.GET.dict(), visit, recruiting.id_parameter)
    if recruiting.require_id and not arrival.identified:
        raise BadArrival
    return arrival


def _from_recruiter(request: HttpRequest, recruitment: Recruitment) -> HttpResponse:
    study = recruitment.study
    if not recruitment.confirmed_at:
        raise NoPlace("closed")
    if not (arrival := arrivals.read_arrival(recruitment, request.GET.dict())):
        return Pages(study).notice("accept_first")
    if known := arrivals.participation_under(recruitment, arrival):
        return _back_to(request, known)
    if request.method == "POST" and request.POST.get("consent") != "yes":
        return _declined(study)
    arrivals.verify_arrival(recruitment, arrival)
    # Someone who takes another task of the same study has agreed already.
    if request.method == "POST" or arrivals.has_consented(recruitment, arrival):
        return redirect(arrivals.admit(recruitment=recruitment, arrival=arrival))
    return Pages(study).consent()


def _back_to(request: HttpRequest, known: Participation) -> HttpResponse:
    if request.POST.get("consent") == "no":
        return Pages(known.study).notice("declined_after_start")
    return redirect(known)


def _declined(study: Study) -> HttpResponse:
    return Pages(study).notice("declined", exit_for(study, None, "declined"))

"""Participants' routes. The address is the credential, so there are no cookies to forge."""

from django.core.signing import BadSignature, Signer
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from evaluation.models import Participation, Study
from evaluation.models.answers import SIGNING_SALT
from evaluation.participants.answers import record_answer
from evaluation.participants.claims import (
    NoPlace,
    check_place,
    claim_block,
    existing_participation,
)
from evaluation.participants.forms import VerificationForm, page_ms, server_ms
from evaluation.participants.pages import Pages
from evaluation.participants.sittings import frozen_sitting
from hits.link import BadArrival, arrival_by_link, new_visit


@csrf_exempt
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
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
            return pages.notice("declined")
        return redirect(claim_block(study=study, arrival=arrival))
    except BadArrival:
        return pages.notice("bad_link", status=400)
    except NoPlace as refusal:
        return pages.notice(refusal.wording)


@csrf_exempt
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def participation(request: HttpRequest, signed: str) -> HttpResponse:
    """One address for the whole sitting: it always shows the person's next step."""
    current = _participation(signed)
    sitting = frozen_sitting(current.block_id, current.token)
    pages, trials = Pages(sitting.study), sitting.trials
    form = VerificationForm(None, wording=sitting.study.wording)
    # A stale tab or a resent form names another position, and the first answer stands.
    if not current.finished_at and request.POST.get("position") == str(current.answered + 1):
        answer = VerificationForm(request.POST, wording=sitting.study.wording)
        if answer.is_valid():
            current = record_answer(
                participation=current,
                sitting=sitting,
                values=answer.cleaned_data,
                page_ms=page_ms(request.POST),
                server_ms=server_ms(request.POST),
            )
        else:
            form = answer
    if current.finished_at:
        return pages.finished(current.completion_code)
    trial = trials[current.answered]
    return pages.trial(
        form=form,
        position=current.answered + 1,
        total=len(trials),
        label=trial.label,
        content=trial.content,
    )


def _participation(signed: str) -> Participation:
    try:
        token = Signer(salt=SIGNING_SALT, sep=".").unsign(signed)
    except BadSignature:
        raise Http404 from None
    return get_object_or_404(Participation, token=token)

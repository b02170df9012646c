"""Participants' routes. The address is the credential, so there are no cookies to forge."""

from django.core.signing import BadSignature, Signer
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from evaluation.models import Participation, Study, TrialStimulus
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
    pages, position = Pages(current.study), current.answered + 1
    answering = request.method == "POST"
    if answering and (current.finished_at or request.POST.get("position") != str(position)):
        return redirect(current)  # A stale tab or a resent form: the first answer stands.
    if current.finished_at:
        return pages.finished(current.completion_code)

    slot = TrialStimulus.objects.select_related("trial", "stimulus").get(
        trial__block=current.block_id, trial__position=position
    )
    form = VerificationForm(request.POST if answering else None, wording=current.study.wording)
    if form.is_valid():
        record_answer(
            participation=current,
            trial=slot.trial,
            values=form.cleaned_data,
            page_ms=page_ms(request.POST),
            server_ms=server_ms(request.POST),
        )
        return redirect(current)
    return pages.trial(
        request,
        form=form,
        position=position,
        total=current.block.size,
        label=slot.trial.shown_label,
        content=slot.stimulus.content,
    )


def _participation(signed: str) -> Participation:
    try:
        token = Signer(salt=SIGNING_SALT, sep=".").unsign(signed)
    except BadSignature:
        raise Http404 from None
    return get_object_or_404(Participation.objects.select_related("study", "block"), token=token)

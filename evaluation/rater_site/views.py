"""A participant's sitting."""

from collections.abc import Callable

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from evaluation.collection.answers import record_step, withdraw
from evaluation.collection.clocks import measures
from evaluation.collection.forms import StepForm
from evaluation.collection.pages import Pages
from evaluation.collection.scores import told_score
from evaluation.collection.sittings import Sitting, frozen_sitting
from evaluation.collection.statements import unfinished_participation
from evaluation.models import Participation
from evaluation.models.answers import token_in
from evaluation.recruiting.exits import exit_for
from evaluation.stimuli.media.responses import file_response

View = Callable[..., HttpResponse]


def participant_view(view: View) -> View:
    """The address is the credential: no cookie can be forged, and a recruiter may frame it."""
    allowed = require_http_methods(["GET", "HEAD", "POST"])
    return csrf_exempt(xframe_options_exempt(allowed(view)))


@never_cache
@participant_view
def participation(request: HttpRequest, signed: str) -> HttpResponse:
    """One address for the whole sitting: it always replies with the person's next page."""
    current = _participation(signed)
    sitting = frozen_sitting(current.study_id, current.block_id, current.token)
    if request.POST.get("leave") and sitting.study.design.sensitive:
        current = withdraw(participation=current)
    # A stale tab or a resent form names another step, and the first answer stands.
    if not current.is_over and request.POST.get("step") == str(current.step):
        step = sitting.steps[current.step]
        form = StepForm(request.POST, study=sitting.study, step=step)
        if form.errors:
            score = told_score(current, sitting, step)
            return Pages(sitting.study).step(step, current.step, form, score=score)
        current = record_step(
            participation=current,
            sitting=sitting,
            values=form.values,
            measures=measures(request, with_signs=sitting.study.records_signs),
        )
    return _next_page(current, sitting)


@require_safe
def media(request: HttpRequest, signed: str, number: int) -> HttpResponseBase:
    current = _participation(signed)
    sitting = frozen_sitting(current.study_id, current.block_id, current.token)
    if current.is_over or not (file := sitting.file_at(current.step, f"media/{number}")):
        raise Http404
    return file_response(request, file.stored)


def _next_page(current: Participation, sitting: Sitting) -> HttpResponse:
    study, pages = sitting.study, Pages(sitting.study)
    if current.state == Participation.State.ERASED:
        raise Http404
    if current.finished_at:
        withdrawn = current.state == Participation.State.WITHDRAWN
        return pages.finished(
            exit_for(study, current, "finished"), withdrawn=withdrawn, bonus=current.bonus
        )
    if current.is_over:
        return pages.notice("screened_out", exit_for(study, current, "screened_out"))
    step, answered = sitting.steps[current.step], []
    if step.page == "feedback":
        answered = [current.answers.get(trial=trial.id).values for trial in step.trials]
    form = StepForm(None, study=study, step=step)
    return pages.step(
        step,
        current.step,
        form,
        answered=answered,
        since=current.active_at,
        ahead=sitting.files_ahead(current.step),
        score=told_score(current, sitting, step),
    )


def _participation(signed: str) -> Participation:
    if not (token := token_in(signed)):
        raise Http404
    return unfinished_participation(token) or get_object_or_404(Participation, token=token)

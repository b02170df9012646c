"""A study as its first participant sees it. Nothing is stored, so nothing can be counted."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.csrf import csrf_exempt

from evaluation.admin.pages import fetch, posted
from evaluation.models import Study
from evaluation.participants.forms import VerificationForm
from evaluation.participants.pages import Pages
from evaluation.studies.launch import planned_blocks, study_stimuli


@csrf_exempt  # It changes nothing, and participants' forms carry no token.
def preview(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    pages = Pages(study, preview_exit=study.get_absolute_url())
    step = request.GET.get("step", "")
    position = int(step) if step.isdecimal() and len(step) < 6 else 0
    onward = redirect(f"{request.path}?step={position + 1}")
    if position == 0:
        if request.method != "POST":
            return pages.consent()
        return onward if request.POST.get("consent") == "yes" else pages.notice("declined")

    block = next(planned_blocks(study, study_stimuli(study)))
    if position > len(block):
        return pages.finished("PREVIEW")
    form = VerificationForm(posted(request), wording=study.wording)
    if form.is_valid():
        return onward
    stimulus = block[position - 1]
    return pages.trial(
        form=form,
        position=position,
        total=len(block),
        label=stimulus.label,
        content=stimulus.content,
    )

"""A study as a participant sees it. Nothing is stored, so nothing can be counted."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from evaluation.admin.pages import explains_refusals, fetch, route
from evaluation.collection.answers import following_step
from evaluation.collection.forms import StepForm
from evaluation.collection.pages import Pages
from evaluation.collection.sittings import make_sitting
from evaluation.errors import Refused
from evaluation.models import Study, Trial
from evaluation.studies.checks import launch_blockers
from evaluation.studies.materials import Materials, load_materials
from evaluation.studies.planning import PlannedTrial, Planner
from hits.recruiter import Exit


def preview_trials(study: Study, materials: Materials, condition: str) -> list[PlannedTrial]:
    """The first block that has the condition, or else the very first."""
    for block in Planner(study.design, materials).blocks():
        real = (trial for trial in block if trial.role == Trial.Role.REAL)
        if not condition or any(condition in trial.conditions for trial in real):
            return block
    raise Refused(f"No trial of this study shows {condition}.")


@csrf_exempt  # It changes nothing, and participants' forms carry no token.
@explains_refusals
def preview(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk, changes=False)
    materials = load_materials(study)
    if blockers := launch_blockers(study, materials):
        raise Refused(f"There is nothing to preview yet. {blockers[0]}")
    if (condition := request.GET.get("condition", "")) not in ("", *study.design.conditions):
        raise Refused("This study has no such condition. Choose one on the study's page.")
    study.design = study.design.changed(sensitive=study.sensitive)
    pages = Pages(study, preview_exit=study.get_absolute_url())
    if request.method != "POST":
        return pages.consent()
    if request.POST.get("consent") == "no":
        return pages.notice("declined")
    if request.POST.get("leave"):
        return pages.finished(Exit("PREVIEW"), withdrawn=True)

    sitting = make_sitting(study, list(enumerate(preview_trials(study, materials, condition))))
    places = {str(place): place for place in range(len(sitting.steps))}
    following: int | None = 0
    answered = []
    if (place := places.get(request.POST.get("step", ""))) is not None:
        form = StepForm(request.POST, study=study, step=sitting.steps[place])
        if form.errors:
            return pages.step(sitting.steps[place], place, form)
        following = following_step(sitting, place, form.values)
        answered = sitting.steps[place].by_trial(form.values)
    if following is None:
        return pages.notice("screened_out")
    if following == len(sitting.steps):
        return pages.finished(Exit("PREVIEW"))
    step = sitting.steps[following]
    return pages.step(step, following, StepForm(None, study=study, step=step), answered=answered)


routes = [route("studies/<int:pk>/preview/", preview, "study-preview")]

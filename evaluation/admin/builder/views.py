from copy import copy
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from evaluation.admin.builder.estimates import assumption_fields, estimates_of
from evaluation.admin.builder.form import StudyForm, choices_of, starting_values
from evaluation.admin.builder.problems import in_form_words, show_refusal
from evaluation.admin.builder.screen import rater_screen
from evaluation.admin.builder.steps import STEPS, steps_of
from evaluation.admin.design_facts import design_facts
from evaluation.admin.pages import actor_of, fetch, page, route
from evaluation.errors import USER_ERRORS, Refused
from evaluation.models import ExplanationSet, PairList, Study
from evaluation.stimuli.tables import import_pairs
from evaluation.studies.checks import launch_blockers, launch_warnings
from evaluation.studies.drafts import change_study, create_study, fit_draft


def create(request: HttpRequest, pk: int) -> HttpResponse:
    stimuli = fetch(request, ExplanationSet, pk)
    if stimuli.compared_conditions.count() < 2:
        messages.error(request, "A study compares at least two conditions, and this set has one.")
        return redirect(stimuli)
    return _builder(request, Study(project=stimuli.project, explanations=stimuli))


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    if not study.is_draft:
        return page(request, "study_frozen", study, study=study)
    return _builder(request, study)


def _builder(request: HttpRequest, study: Study) -> HttpResponse:
    """A post saves, unless its `do` asks only for the form again, as the page's script does."""
    stimuli, choices = study.explanations, choices_of(study)
    form = StudyForm(stimuli, starting_values(study), choices)
    if request.method == "POST":
        form = StudyForm(stimuli, form.read(request.POST), choices)
    pairs = _pairs(request, study, form)
    name, settings = form.values.get("name", ""), form.design_settings() | {"pairs": pairs}
    saving, context = request.method == "POST" and "do" not in request.POST, {}
    try:
        if not settings["conditions"]:  # To the service, none means all.
            raise Refused("Choose at least two conditions to compare.")
        if saving and not form.errors:
            saved = {"name": name, "actor": actor_of(request), **settings}
            if study.pk:
                return redirect(change_study(study=study, **saved))
            return redirect(create_study(explanations=stimuli, **saved))
        context = _as_it_stands(request, copy(study), name, settings)
    except USER_ERRORS as refusal:
        show_refusal(form, refusal)

    steps = steps_of(form)
    faulty = [step.key for step in steps if step.faults and saving]
    current = next(key for key in (*faulty, request.POST.get("step"), *STEPS) if key in STEPS)
    return page(
        request,
        "builder/page",
        f"Edit {study}" if study.pk else "Create a study",
        form=form,
        steps=steps,
        current=current,
        is_refused=saving,
        stimuli=stimuli,
        origin=study if study.pk else stimuli,
        is_the_papers=not (study.pk or stimuli.is_table),
        pairs=pairs,
        assumptions=assumption_fields(request),
        **context,
    )


def _pairs(request: HttpRequest, study: Study, form: StudyForm) -> PairList | None:
    """A file is imported when it first comes, since a form that is drawn again cannot keep it."""
    if form.preset.sides != 2 or request.POST.get("do") == "remove pairs":
        return None
    if file := request.FILES.get("pairs"):
        try:
            return import_pairs(stimuli=study.explanations, file=file)
        except USER_ERRORS as refusal:
            form.errors["pairs"] = form.error_class([str(refusal)])
    if (chosen := request.POST.get("pair_list")) is None:
        return study.pair_list
    own = PairList.objects.filter(explanations=study.explanations)
    return own.filter(pk=chosen).first() if chosen.isdecimal() and len(chosen) < 12 else None


def _as_it_stands(
    request: HttpRequest, draft: Study, name: str, settings: dict[str, Any]
) -> dict[str, Any]:
    materials = fit_draft(draft, name, settings)
    context = design_facts(draft) | {
        "estimates": estimates_of(draft, materials, request),
        "blockers": list(map(in_form_words, launch_blockers(draft, materials))),
        "warnings": list(map(in_form_words, launch_warnings(draft, materials))),
    }
    wanted = {name: request.POST.get(f"preview_{name}", "") for name in ("page", "condition")}
    try:
        return context | {"screen": rater_screen(draft, materials, **wanted)}
    except Refused as refusal:
        return context | {"no_screen": str(refusal)}


routes = [
    route("explanations/<int:pk>/study/", create, "study-create"),
    route("studies/<int:pk>/edit/", edit, "study-edit"),
]

"""The rater's screen beside the form: any page of a draft, under any condition."""

import re
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial

from django.http import HttpResponse

from evaluation.admin.builder.problems import in_form_words
from evaluation.admin.preview import preview_trials
from evaluation.collection.forms import StepForm
from evaluation.collection.pages import Pages
from evaluation.collection.sittings import Step, make_sitting
from evaluation.errors import Refused
from evaluation.models import Study, Trial
from evaluation.studies.checks import CARE, launch_blockers
from evaluation.studies.materials import Materials
from hits.recruiter import Exit

_TITLES = {"instructions": "Instructions", "comprehension": "Comprehension check"}
# The first would take the focus from the field that is being typed in. And a page with any script
# has to be loaded anew after each change, which makes it blink.
_SCRIPT = re.compile(r'<script src="[^"]*/(sitting|signs)[^"/]*\.js"[^>]*></script>')


@dataclass(frozen=True)
class RaterScreen:
    html: str
    pages: list[str]
    page: str
    condition: str


def rater_screen(draft: Study, materials: Materials, *, page: str, condition: str) -> RaterScreen:
    """Refuses if the draft cannot be dealt yet."""
    study, design = copy(draft), draft.design
    # These are filled in at a later step, and must not keep the screen from showing until then.
    care = {name: getattr(design, name) or "…" for name in CARE} if study.sensitive else {}
    study.design = design.changed(raters=1, sensitive=study.sensitive, **care)
    if blockers := launch_blockers(study, materials):
        raise Refused(in_form_words(blockers[0]))
    condition = condition if condition in design.conditions else design.conditions[0]
    trials = preview_trials(study, materials, condition)
    steps, pages = make_sitting(study, list(enumerate(trials))).steps, Pages(study)

    def drawn(place: int) -> HttpResponse:
        return pages.step(steps[place], place, StepForm(None, study=study, step=steps[place]))

    titles = [_title(study, steps, place) for place in range(len(steps))]
    places = {title: titles.index(title) for title in titles if title}
    for place, step in reversed(list(enumerate(steps))):
        if titles[place] and any(condition in trials[each.id].conditions for each in step.trials):
            places[titles[place]] = place
    drawers: dict[str, Callable[[], HttpResponse]] = {"Consent": pages.consent}
    drawers |= {title: partial(drawn, place) for title, place in places.items()}
    drawers["Last page"] = partial(pages.finished, Exit("PREVIEW"))
    page = page if page in drawers else _trial_title(study, design.analysed_phases[-1])
    html = _SCRIPT.sub("", drawers[page]().content.decode())
    return RaterScreen(html, list(drawers), page, condition)


def _title(study: Study, steps: list[Step], place: int) -> str:
    """Empty for a page that is not offered."""
    step = steps[place]
    if step.page == "instructions" and place:
        following = next((each.trial for each in steps[place:] if each.trial), None)
        return f"Instructions: {study.design.all_phases[following.phase].name}" if following else ""
    if step.questionnaire and step.questionnaire.title:
        return f"Questionnaire: {step.questionnaire.title}"
    if not step.trial:
        return _TITLES.get(step.page, step.page.capitalize())
    if step.page != "trial" or all(each.role == Trial.Role.CHECK for each in step.trials):
        return ""
    is_practice = step.trial.role == Trial.Role.PRACTICE
    return "Practice" if is_practice else _trial_title(study, step.trial.phase)


def _trial_title(study: Study, phase: int) -> str:
    return f"Trial: {study.design.phases[phase].name}" if study.design.phases else "Trial"

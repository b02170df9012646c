"""People, minutes, cost and power for a draft as it stands in the form."""

import math
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.utils.safestring import mark_safe

from analysis.any_file import Columns
from analysis.report.pages import to_html_fragment
from evaluation.errors import USER_ERRORS, Refused
from evaluation.models import Study
from evaluation.reports.power import PowerForm

# What the power panel asks, since the study does not say it.
_ASSUMED = ("difference", "sd", "target", "hourly_pay", "fee", "seconds", "other_seconds")
_MOST_EXTRA_TRIALS = 1000


@dataclass
class Estimates:
    people: int
    minutes: int | None = None
    cost: float | None = None
    power: str = ""
    # What the figures rest on, or why some are missing.
    note: str = ""
    # The power panel's whole answer, where it was asked for.
    answer: str = ""


def assumption_fields(request: HttpRequest) -> list[Any]:
    form = PowerForm(auto_id="power_%s", initial=request.POST.dict())
    return [form[name] for name in _ASSUMED]


def estimates_of(study: Study, request: HttpRequest) -> Estimates:
    design, estimates = study.design, Estimates(study.planned_blocks)
    real_trials = min(design.block_size, study.item_count)
    form = PowerForm(
        {name: request.POST.get(name) for name in _ASSUMED}
        | design.model_dump(include={"raters", "block_size", "between", "foil_share"})
        | {
            "conditions": len(design.conditions),
            # Where some cells are not rated, as many whole items as the rest would make.
            "items": max(2, round(study.cell_count / len(study.arms))),
            "practice": min(study.most_trials - real_trials, _MOST_EXTRA_TRIALS),
        }
    )
    named = request.POST.get("outcome", "").strip()
    try:
        costs = form.costs()
        seconds = costs.seconds_to_start + study.most_trials * costs.seconds_per_trial
        estimates.minutes = math.ceil(seconds / 60)
        answers = study.cell_count * design.raters
        estimates.cost = costs.cents(people=estimates.people, answers=answers) / 100
        if design.ranks:
            raise Refused("Power is not worked out for several outputs on one screen.")
        pilot: Any = request.FILES.get("pilot")
        report = form.report(pilot, Columns(outcomes=[named] if named else []), design.outcomes[0])
    except USER_ERRORS as error:
        estimates.note = str(error)
        return estimates
    power = report.planned.power if report.planned else 0
    estimates.power = "over 99%" if power > 0.99 else f"{power:.0%}"
    estimates.note = (
        f"Estimates, at {costs.seconds_per_trial:g} seconds a trial and "
        f"{costs.hourly_cents / 100:.2f} an hour plus fees"
        f"{', without the bonus' * bool(design.bonus)}. Power is for a difference of "
        f"{report.question.difference:g} in {design.outcomes[0].title}."
    )
    if request.POST.get("do") == "power":
        estimates.answer = mark_safe(to_html_fragment(report.document(with_chart=True)))
    return estimates

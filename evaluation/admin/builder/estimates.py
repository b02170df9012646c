"""People, minutes, cost and power for a draft as it stands in the form."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from django.http import HttpRequest
from django.utils.safestring import mark_safe

from analysis.any_file import Columns
from analysis.cheapest import Offer
from analysis.report.pages import to_html_fragment
from analysis.report.power import PowerReport
from evaluation.design.study import Design
from evaluation.errors import USER_ERRORS, Refused
from evaluation.models import Study
from evaluation.reports.power import PowerForm
from evaluation.studies.materials import Materials

# What the power panel asks, since the study does not say it.
_ASSUMED = (
    "difference",
    "sd",
    "target",
    "hourly_pay",
    "fee",
    "seconds",
    "other_seconds",
    "minutes",
)
_MOST_EXTRA_TRIALS = 1000
_SIZES = ("sample_items", "raters", "block_size", "waves")


@dataclass(frozen=True)
class Choice:
    """A design that one button puts into the form. Without enough items it has no `action`."""

    text: str
    gives_up: list[str]
    action: str
    is_chosen: bool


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
    choices: list[Choice] = field(default_factory=list)
    no_choices: str = ""


def assumption_fields(request: HttpRequest) -> list[Any]:
    form = PowerForm(auto_id="power_%s", initial=request.POST.dict())
    return [form[name] for name in _ASSUMED]


def offered_size(action: str) -> dict[str, int | None]:
    """The settings that a choice's button stands for. Zero stands for the default."""
    if not re.fullmatch(r"size( [0-9]{1,7}){4}", action):
        return {}
    return {name: int(text) or None for name, text in zip(_SIZES, action.split()[1:], strict=True)}


def estimates_of(study: Study, materials: Materials, request: HttpRequest) -> Estimates:
    design, estimates = study.design, Estimates(study.planned_blocks)
    real_trials = min(design.block_size, study.item_count)
    form = PowerForm(
        {name: request.POST.get(name) for name in _ASSUMED}
        | design.model_dump(include={"raters", "block_size", "between", "foil_share"})
        | {
            "conditions": len(design.conditions),
            # Where some cells are not rated, as many whole items as the rest would make.
            "items": max(2, round(study.cell_count / len(study.arms))),
            "waves": 1 if design.answer_budget else design.waves,
            "no_futility": not design.futility,
            "practice": min(study.most_trials - real_trials, _MOST_EXTRA_TRIALS),
        }
    )
    named = request.POST.get("outcome", "").strip()
    try:
        costs = form.costs()
        seconds = costs.seconds_to_start + study.most_trials * costs.seconds_per_trial
        estimates.minutes = math.ceil(seconds / 60)
        answers = design.answer_budget or study.cell_count * design.raters
        estimates.cost = costs.cents(people=estimates.people, answers=answers) / 100
        _check_power_is_known(design)
        pilot: Any = request.FILES.get("pilot")
        columns = Columns(outcomes=[named] if named else [])
        at_hand = None if study.layout else study.item_count + materials.spare_items
        report = form.report(pilot, columns, design.outcomes[0], items_at_hand=at_hand)
    except USER_ERRORS as error:
        estimates.note = estimates.no_choices = str(error)
        return estimates
    power = report.planned.power if report.planned else 0
    estimates.power = "over 99%" if power > 0.99 else f"{power:.0%}"
    estimates.note = (
        f"Estimates, at {costs.seconds_per_trial:g} seconds a trial and "
        f"{costs.hourly_cents / 100:.2f} an hour plus fees"
        f"{', without the bonus' * bool(design.bonus)}. Power is for a difference of "
        f"{report.question.difference:g} in {design.outcomes[0].title}"
        f"{' between two conditions, and not for the factors' * bool(design.factors)}."
        f"{' People and cost are for all the waves.' * design.stops_early}"
    )
    if request.POST.get("do", "").partition(" ")[0] in ("power", "size"):
        own_blocks = sum(not phase.items for phase in design.all_phases)
        document = report.document(with_chart=True, with_cheapest=False)
        estimates.answer = mark_safe(to_html_fragment(document))
        if not study.layout and own_blocks == 1:
            estimates.choices = [_choice(study, report, each) for each in report.offers]
            estimates.no_choices = report.out_of_reach
        else:
            estimates.no_choices = (
                "The cheapest design is worked out only where every item has every condition and "
                "a page of its own, in one phase."
            )
    return estimates


def _check_power_is_known(design: Design) -> None:
    if design.ranks:
        raise Refused("Power is not worked out for several outputs on one screen.")
    if design.answer_budget:
        raise Refused("Power is not worked out for a ranking on a budget.")
    if not design.between and any(factor.between for factor in design.factors):
        raise Refused("Power is not worked out for factors both within and between raters.")


def _choice(study: Study, report: PowerReport, offer: Offer) -> Choice:
    design, size = study.design, offer.design
    now = (study.item_count, design.raters, design.block_size, design.waves)
    sample = size.items if size.items < (report.limits.items or 0) else 0
    return Choice(
        report.offer_text(offer),
        offer.gives_up,
        f"size {sample} {size.raters} {size.block_size} {size.waves}" * report.limits.allow(size),
        is_chosen=now == (size.items, size.raters, size.block_size, size.waves),
    )

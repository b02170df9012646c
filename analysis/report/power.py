"""The answer to a question of power: a verdict, the designs that reach the target, and a curve."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from analysis.cheapest import FEWEST_PEOPLE, Limits, Offer, offers
from analysis.power import FEWEST_ITEMS, MOST_ITEMS, Forecast, Question, forecast, items_needed
from analysis.report.charts import power_plot
from analysis.report.document import (
    Block,
    Cell,
    Chart,
    Document,
    Number,
    Section,
    Table,
    Verdict,
    count,
    share,
)

_HEADER = ["Raters per trial", "Items", "People", "Answers", "Cost", "Power", "After Holm"]
_CHEAPEST_HEADER = ["Design", "Items", "Raters per trial", "Trials per person", "Waves", "People"]
_NOT_COVERED = (
    "Power is not worked out for the main effects and interactions of factors, or for a ranking "
    "of several outputs on one screen."
)


@dataclass(frozen=True)
class PowerReport:
    """`needed` is for the raters that were asked about, and `options` also for other numbers."""

    question: Question
    target: float
    planned: Forecast | None
    needed: Forecast | None
    options: list[Forecast]
    curves: dict[int, list[Forecast]]
    limits: Limits
    notes: list[str]

    @cached_property
    def offers(self) -> list[Offer]:
        return offers(self.question, target=self.target, limits=self.limits)

    def to_json(self) -> dict[str, Any]:
        return {
            "difference": self.question.difference,
            "target": self.target,
            "variances": asdict(self.question.variances),
            "planned": self.planned and asdict(self.planned),
            "needed": self.needed and asdict(self.needed),
            "options": [asdict(each) for each in self.options],
            "cheapest": {
                each.name: asdict(each.design) | {"gives_up": each.gives_up} for each in self.offers
            },
            "curve": [asdict(each) for each in self.curves[self.question.raters]],
            "notes": self.notes,
        }

    def document(self, *, with_chart: bool, with_cheapest: bool = True) -> Document:
        """Without the chart, the curve is a table."""
        title = f"Designs with {self.target:.0%} power"
        options = Table("options", title, _HEADER, list(map(_row, self.options)), self.notes)
        first, *rest = self._verdicts()
        blocks: list[Block] = [Verdict(first), *rest]
        if with_chart:
            lines = {str(n): [(f.items, f.power) for f in own] for n, own in self.curves.items()}
            caption = "Power for one comparison, by the number of items."
            blocks.append(Chart("power", caption, power_plot(lines, self.target)))
        else:
            curve = self.curves[self.question.raters][3::4]
            rows = [[*_row(each)[1:-1], "█" * round(20 * each.power)] for each in curve]
            blocks.append(Table("curve", "Power by items", [*_HEADER[1:-1], ""], rows))
        blocks += [options] if self.options else self.notes
        heading = f"To detect a difference of {self.question.difference:g}"
        if self.question.pairwise:
            chosen = 100 * (0.5 + self.question.difference)
            heading = f"To detect that one of two conditions is chosen {chosen:.3g}% of the time"
        cheapest = [self._cheapest()] if with_cheapest else []
        return Document("Power", [Section(heading, blocks), *cheapest])

    @property
    def out_of_reach(self) -> str:
        """Empty if some design within the limits has the power."""
        if any(self.limits.allow(each.design) for each in self.offers):
            return ""
        return (
            f"No design with up to {self.limits.items or MOST_ITEMS:,} items and sittings of up to "
            f"{self.limits.minutes:g} minutes has {self.target:.0%} power. The search needs at "
            f"least {FEWEST_ITEMS} items."
        )

    def _cheapest(self) -> Section:
        blocks: list[Block] = [self.out_of_reach] if self.out_of_reach else []
        if self.offers:
            best = self.offers[0]
            blocks += [Verdict(self.offer_text(best)), *best.gives_up]
            header = [*_CHEAPEST_HEADER, "Expected cost", "Cost at most", "Power"]
            note = (
                f"The search allows sittings of up to {self.limits.minutes:g} minutes and up to "
                f"{self.limits.waves} waves, each with at least {FEWEST_ITEMS} items and "
                f"{FEWEST_PEOPLE} people. It assumes that raters do not tire. The expected cost "
                "holds where every condition differs from the baseline by the planned difference."
            )
            rows = list(map(_offer_row, self.offers))
            blocks.append(Table("cheapest", "The cheapest designs", header, rows, [note]))
        return Section(f"The least that {self.target:.0%} power costs", blocks)

    def offer_text(self, offer: Offer) -> str:
        each, usual = offer.design, self.needed
        waves = f", in up to {each.waves} waves" * (each.waves > 1)
        text = (
            f"{offer.title}: {_size(each)} and up to {each.block_size} trials per person{waves}. "
            f"That costs about {_money(each.expected_cost_cents)}"
        )
        if each.waves > 1:
            text += f" on average and {_money(each.cost_cents)} at most"
        if usual and each.expected_cost_cents < usual.expected_cost_cents:
            saved = 1 - each.expected_cost_cents / usual.expected_cost_cents
            text += f", which is {saved:.0%} less than {_size(usual)}" * (saved >= 0.01)
        return f"{text}."

    def _verdicts(self) -> list[str]:
        needed = (
            f"For {self.target:.0%} power you need {_described(self.needed)}."
            if self.needed
            else f"Even {MOST_ITEMS:,} items do not give {self.target:.0%} power. Add raters, "
            "or look for a larger difference."
        )
        if not self.planned:
            return [needed]
        return [
            f"Your design has {_chance(self.planned.power)} power: {_described(self.planned)}.",
            needed,
        ]


def power_report(
    question: Question, *, target: float, items: int | None, limits: Limits, notes: Sequence[str]
) -> PowerReport:
    counts = sorted({question.raters, 3, 5, 10}, key=lambda n: (n != question.raters, n))
    needs = {raters: items_needed(question, target=target, raters=raters) for raters in counts}
    needed = needs[question.raters]
    widest = max(2 * needed.items if needed else MOST_ITEMS, items or 0)
    sizes = sorted({max(2, round(size)) for size in np.linspace(0, widest, 41)[1:].tolist()})
    costs = question.costs
    foils = (
        f"Foils are {question.foil_share:.0%} of the answers: they are paid for, and add no power."
    )
    extras = f", with {costs.extra_trials} practice trials or checks" if costs.extra_trials else ""
    pairs = "Every pair of conditions is judged on every item, and a tie counts as half a win."
    return PowerReport(
        question,
        target,
        planned=forecast(question, items) if items else None,
        needed=needed,
        options=sorted(filter(None, needs.values()), key=lambda each: each.raters),
        curves={n: [forecast(replace(question, raters=n), size) for size in sizes] for n in counts},
        limits=limits,
        notes=[
            *notes,
            *([pairs] if question.pairwise else []),
            *([foils] if question.foil_share else []),
            _tested(question),
            _NOT_COVERED,
            f"Cost is in your currency, at {_money(costs.hourly_cents)} an hour plus "
            f"{costs.fee_percent}% in fees, for {costs.seconds_per_trial:g} seconds a trial and "
            f"{costs.seconds_to_start:g} outside the trials{extras}. It leaves out replacing "
            "anyone.",
        ],
    )


def _tested(question: Question) -> str:
    design = (
        f"among {question.conditions} conditions that vary "
        f"{'between' if question.between else 'within'} raters, in blocks of up to "
        f"{question.block_size}"
    )
    if question.waves > 1:
        return (
            f"Power is for one comparison in {question.waves} waves, {design}. The comparisons "
            "with the baseline share the 5%, so Holm's adjustment takes nothing more. The tables "
            "give the size and cost of all the waves, which are taken to be equally large."
        )
    return (
        f"Power is for one comparison at 5%, {design}. “After Holm” is the worst case: no other "
        "comparison is significant."
    )


def _size(each: Forecast) -> str:
    return f"{each.items:,} items with {each.raters} rater{'s' * (each.raters > 1)} per trial"


def _described(each: Forecast) -> str:
    expected = f" at most, and {_money(each.expected_cost_cents)} on average" * (each.waves > 1)
    return (
        f"{_size(each)}, which is {each.answers:,} answers from {each.people:,} people and costs "
        f"about {_money(each.cost_cents)}{expected}"
    )


def _offer_row(offer: Offer) -> list[Cell]:
    each = offer.design
    counts = map(count, (each.items, each.raters, each.block_size, each.waves, each.people))
    costs = map(_cost, (each.expected_cost_cents, each.cost_cents))
    return [offer.title, *counts, *costs, _chance(each.power)]


def _row(each: Forecast) -> list[Cell]:
    counts = map(count, (each.raters, each.items, each.people, each.answers))
    return [*counts, _cost(each.cost_cents), _chance(each.power), _chance(each.power_holm)]


def _cost(cents: int) -> Number:
    return Number(cents / 100, _money(cents))


def _chance(power: float) -> Number:
    """No study is certain to find its effect."""
    return Number(power, "over 99%") if power > 0.99 else share(power)


def _money(cents: int) -> str:
    return f"{cents // 100:,}.{cents % 100:02}"

"""The answer to a question of power: a verdict, the designs that reach the target, and a curve."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from analysis.power import MOST_ITEMS, Forecast, Question, forecast, items_needed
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


@dataclass(frozen=True)
class PowerReport:
    """`needed` is for the raters that were asked about, and `options` also for other numbers."""

    question: Question
    target: float
    planned: Forecast | None
    needed: Forecast | None
    options: list[Forecast]
    curves: dict[int, list[Forecast]]
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        return {
            "difference": self.question.difference,
            "target": self.target,
            "variances": asdict(self.question.variances),
            "planned": self.planned and asdict(self.planned),
            "needed": self.needed and asdict(self.needed),
            "options": [asdict(each) for each in self.options],
            "curve": [asdict(each) for each in self.curves[self.question.raters]],
            "notes": self.notes,
        }

    def document(self, *, with_chart: bool) -> Document:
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
        return Document("Power", [Section(heading, blocks)])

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
    question: Question, *, target: float, items: int | None, notes: Sequence[str]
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
        notes=[
            *notes,
            *([pairs] if question.pairwise else []),
            *([foils] if question.foil_share else []),
            f"Power is for one comparison at 5%, among {question.conditions} conditions that vary "
            f"{'between' if question.between else 'within'} raters, in blocks of up to "
            f"{question.block_size}. “After Holm” is the worst case: no other comparison is "
            "significant.",
            f"Cost is in your currency, at {_money(costs.hourly_cents)} an hour plus "
            f"{costs.fee_percent}% in fees, for {costs.seconds_per_trial:g} seconds a trial and "
            f"{costs.seconds_to_start:g} outside the trials{extras}. It leaves out replacing "
            "anyone.",
        ],
    )


def _described(each: Forecast) -> str:
    return (
        f"{each.items:,} items with {each.raters} rater{'s' * (each.raters > 1)} per trial, "
        f"which is {each.answers:,} answers from {each.people:,} people and costs about "
        f"{_money(each.cost_cents)}"
    )


def _row(each: Forecast) -> list[Cell]:
    counts = map(count, (each.raters, each.items, each.people, each.answers))
    cost = Number(each.cost_cents / 100, _money(each.cost_cents))
    return [*counts, cost, _chance(each.power), _chance(each.power_holm)]


def _chance(power: float) -> Number:
    """No study is certain to find its effect."""
    return Number(power, "over 99%") if power > 0.99 else share(power)


def _money(cents: int) -> str:
    return f"{cents // 100:,}.{cents % 100:02}"

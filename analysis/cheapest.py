"""The design that reaches a power at the least expected cost, and what it gives up for that."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from analysis.power import FEWEST_ITEMS, MOST_ITEMS, Costs, Forecast, Question, drift, forecast

# In each wave. With fewer, a report warns that its intervals and p values are rough.
FEWEST_PEOPLE = 10
_MOST_RATERS = _LARGEST_BLOCK = 1000
_BLOCK_SIZES_TRIED = 30
_ITEMS_TRIED = 30
# A design with more waves must save this much, since each one means waiting for its slowest rater.
_WORTH_A_WAVE = 0.01


@dataclass(frozen=True)
class Limits:
    """`items` is how many the researcher has, if that is known. `minutes` is of one sitting."""

    items: int | None = None
    minutes: float = 15
    waves: int = 5

    def allow(self, design: Forecast) -> bool:
        return design.items <= (self.items or MOST_ITEMS)


@dataclass(frozen=True)
class Offer:
    name: str
    title: str
    design: Forecast
    gives_up: list[str]


def offers(question: Question, *, target: float, limits: Limits) -> list[Offer]:
    """The cheapest design, and then the cheapest that keeps each thing which that one gives up."""
    found = list(_candidates(question, target, limits))
    unlimited = _candidates(question, target, replace(limits, items=None)) if limits.items else ()
    pools = {
        ("overall", "The cheapest"): found,
        ("with_agreement", "With agreement"): [each for each in found if each.raters > 1],
        ("in_one_wave", "In one wave"): [each for each in found if each.waves == 1],
        ("with_more_items", "With more items"): [*found, *unlimited],
    }
    chosen: dict[Forecast, Offer] = {}
    for (name, title), pool in pools.items():
        if pool and (best := min(pool, key=partial(_price, question.costs))) not in chosen:
            chosen[best] = Offer(name, title, best, list(_given_up(question, best)))
    return list(chosen.values())


def _price(costs: Costs, design: Forecast) -> float:
    """In raters' time, which cost is in proportion to, and which unpaid raters give too."""
    seconds = costs.seconds(people=design.people, answers=design.answers)
    return seconds * design.expected_answers / design.answers * (1 + _WORTH_A_WAVE * design.waves)


def _candidates(question: Question, target: float, limits: Limits) -> Iterator[Forecast]:
    """The smallest designs for each number of waves and each block size."""
    costs, most = question.costs, min(limits.items or MOST_ITEMS, MOST_ITEMS)
    trials = (60 * limits.minutes - costs.seconds_to_start) // costs.seconds_per_trial
    if (longest := min(int(trials) - costs.extra_trials, _LARGEST_BLOCK)) < 1:
        return
    sizes = {round(size) for size in np.geomspace(1, longest, _BLOCK_SIZES_TRIED).tolist()}
    for waves in range(1, min(limits.waves, most // FEWEST_ITEMS) + 1):
        in_waves = replace(question, waves=waves)
        needed = in_waves.rule.drift_for(target)
        for size in sorted(sizes):
            yield from _smallest(replace(in_waves, block_size=size), target, needed, most)


def _smallest(question: Question, target: float, needed: float, most: int) -> Iterator[Forecast]:
    """With the fewest raters that `most` items allow, and with one more.

    The search is by the drift that is `needed`, which is far quicker to work out than the power.
    """
    people = FEWEST_PEOPLE * (question.conditions if question.between else 1)

    def sized(raters: int, items: int) -> Question:
        """Blocks are shortened until every wave has as many."""
        hands = question.waves * math.ceil(items / (question.waves * question.block_size))
        return replace(question, raters=raters, block_size=math.ceil(items / hands))

    def is_enough(raters: int, items: int) -> bool:
        asked = sized(raters, items)
        return asked.people(items) >= people * asked.waves and drift(asked, items) >= needed

    def fewest_items(raters: int) -> Forecast | None:
        counts = range(FEWEST_ITEMS * question.waves, most + 1)
        start = bisect_left(counts, True, key=lambda items: is_enough(raters, items))
        for items in counts[start : start + _ITEMS_TRIED]:
            asked = sized(raters, items)
            # Practice needs items from outside a person's block.
            has_practice = asked.block_size + asked.costs.extra_trials <= items
            if has_practice and asked.hands(items) % asked.waves == 0:
                design = forecast(asked, items)
                if design.power >= target:
                    return design
        return None

    raters = range(1, _MOST_RATERS + 1)
    fewest = bisect_left(raters, True, key=lambda n: is_enough(n, most))
    for count in raters[fewest : fewest + 2]:
        if design := fewest_items(count):
            yield design


def _given_up(question: Question, design: Forecast) -> Iterator[str]:
    if design.raters == 1:
        yield (
            "With one rater per trial, agreement between raters cannot be measured, nobody can be "
            "checked against the others, and no single item gets a score that you can rely on."
        )
    elif design.raters < question.raters:
        yield "With fewer raters per trial, agreement and each item's own score are less precise."
    if design.waves > 1:
        yield (
            "In waves, the study takes longer, its outcomes stay hidden until it stops, and you "
            "must be able to pay for all of it. An early stop leaves wider intervals, and less "
            "power for the other outcomes."
        )
    if design.block_size > 1.25 * question.block_size:
        costs = question.costs
        trials = design.block_size + costs.extra_trials
        minutes = math.ceil((costs.seconds_to_start + trials * costs.seconds_per_trial) / 60)
        yield (
            f"Longer sittings, of about {minutes} minutes, mean fewer people. They may tire, and "
            "power suffers more if they disagree about which condition is better."
        )

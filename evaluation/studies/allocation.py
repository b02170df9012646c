"""Who sees what: every block of a study, decided before anyone arrives."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

ItemT = TypeVar("ItemT")
ConditionT = TypeVar("ConditionT")


def allocate(
    items: Sequence[ItemT],
    conditions: Sequence[ConditionT],
    *,
    raters: int,
    block_size: int,
    seed: int,
    between: bool = False,
) -> Iterator[list[tuple[ItemT, ConditionT]]]:
    """Blocks that hold every item × condition cell `raters` times between them.

    Each round deals the items into even hands, and a Latin square turns a hand into one block
    per condition. So no block repeats an item, its conditions' counts differ by at most one,
    and a study that stops early is still balanced. `between` gives a block just one condition.
    """
    chance = random.Random(seed)
    hands, stride = math.ceil(len(items) / block_size), 0 if between else 1
    for _ in range(raters):
        deck = chance.sample(items, len(items))
        for first in range(hands):
            order = chance.sample(conditions, len(conditions))
            for shift in range(len(order)):
                block = [
                    (item, order[(place * stride + shift) % len(order)])
                    for place, item in enumerate(deck[first::hands])
                ]
                chance.shuffle(block)
                yield block


def block_count(*, items: int, conditions: int, raters: int, block_size: int) -> int:
    return raters * conditions * math.ceil(items / block_size)


def mark_share(
    blocks: Iterable[list[tuple[ItemT, ConditionT]]], *, share: float
) -> Iterator[list[tuple[ItemT, ConditionT, bool]]]:
    """Mark a share of each condition's trials in each block, to be foils or to swap sides.

    Fractions carry over to the next block, and the cells furthest below their share go first.
    """
    owed: dict[ConditionT, float] = defaultdict(float)
    seen: Counter[tuple[ItemT, ConditionT]] = Counter()
    marks: Counter[tuple[ItemT, ConditionT]] = Counter()
    for block in blocks:
        seen.update(block)
        by_condition = defaultdict(list)
        for cell in block:
            by_condition[cell[1]].append(cell)
        chosen = set()
        for condition, cells in by_condition.items():
            owed[condition] += share * len(cells)
            due = math.floor(owed[condition] + 0.5)
            owed[condition] -= due
            chosen.update(sorted(cells, key=lambda cell: marks[cell] - share * seen[cell])[:due])
        marks.update(chosen)
        yield [(*cell, cell in chosen) for cell in block]

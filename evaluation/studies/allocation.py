"""Who sees what: every block of a study, decided before anyone arrives."""

import math
import random
from collections.abc import Iterator, Sequence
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
) -> Iterator[list[tuple[ItemT, ConditionT]]]:
    """Blocks that hold every item × condition cell `raters` times between them.

    Each round deals the items into even hands, and a Latin square turns a hand into one block
    per condition. So no block repeats an item, its conditions' counts differ by at most one,
    and a study that stops early is still balanced.
    """
    chance = random.Random(seed)
    hands = math.ceil(len(items) / block_size)
    for _ in range(raters):
        deck = chance.sample(items, len(items))
        for first in range(hands):
            order = chance.sample(conditions, len(conditions))
            for shift in range(len(order)):
                block = [
                    (item, order[(place + shift) % len(order)])
                    for place, item in enumerate(deck[first::hands])
                ]
                chance.shuffle(block)
                yield block


def block_count(*, items: int, conditions: int, raters: int, block_size: int) -> int:
    return raters * conditions * math.ceil(items / block_size)

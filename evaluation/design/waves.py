"""Which items belong to which wave."""

import math
import random
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

ItemT = TypeVar("ItemT")
MOST_WAVES = 10


def split_items(
    items: Sequence[ItemT], *, waves: int, block_size: int, seed: int
) -> list[list[ItemT]]:
    """At random, so that waves differ only by chance. Earlier waves are the larger.

    Where there are enough, a wave takes whole blocks' worth, so that waves need no more people.
    """
    deck = random.Random(f"{seed} waves").sample(items, len(items))
    hands = max(waves, math.ceil(len(deck) / block_size))
    each, spare = divmod(hands, waves)
    ends = [math.ceil((n * each + min(n, spare)) * len(deck) / hands) for n in range(waves + 1)]
    return [deck[start:end] for start, end in pairwise(ends)]


def seed_of(seed: int, portion: int) -> int:
    """For dealing a wave or an extension. The first portion, 0, has the study's own seed."""
    return seed + portion * 2**31

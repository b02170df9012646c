"""Who sees what: every block of a study, decided before anyone arrives."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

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


def allocate_in_groups(
    items: Sequence[ItemT], groups: Sequence[Sequence[ConditionT]], **settings: Any
) -> Iterator[list[tuple[ItemT, ConditionT]]]:
    """`allocate` for groups of conditions of one size, of which a block holds only one.

    The groups take turns, and the shared seed deals each of them the same hands.
    """
    each = [allocate(items, conditions, **settings) for conditions in groups]
    return chain.from_iterable(zip(*each, strict=True))


def block_count(*, items: int, conditions: int, raters: int, block_size: int) -> int:
    return raters * conditions * math.ceil(items / block_size)


def even_layout(items: int, arms: Sequence[Sequence[str]], block_size: int) -> dict:
    """One round's cells, blocks and conditions, where every item has every arm."""
    return {
        "cells": items * len(arms),
        "blocks": block_count(items=items, conditions=len(arms), raters=1, block_size=block_size),
        "conditions": {name: n * items for name, n in Counter(chain.from_iterable(arms)).items()},
    }


def mark_share(
    blocks: Iterable[list[tuple[ItemT, ConditionT]]], *, share: float
) -> Iterator[list[tuple[ItemT, ConditionT, bool]]]:
    """Mark a share of each condition's trials in each of `allocate`'s blocks, as foils or swaps.

    A hand's first block decides for the rest of its Latin square, so an item is marked equally
    often under every condition. Those furthest below their share go first.
    """
    seen: Counter[tuple[ItemT, ConditionT]] = Counter()
    rounds: dict[ItemT, list[bool]] = defaultdict(list)
    owed = 0.0
    for block in blocks:
        if seen[block[0]] == len(rounds[block[0][0]]):
            owed += share * len(block)
            due = math.floor(owed + 0.5)
            owed -= due
            chosen = _choose(block, share, due, {item: sum(rounds[item]) for item, _ in block})
            for item, _ in block:
                rounds[item].append(item in chosen)
        yield [(item, condition, rounds[item][seen[item, condition]]) for item, condition in block]
        seen.update(block)


def _choose(
    block: list[tuple[ItemT, ConditionT]], share: float, due: int, marks: dict[ItemT, int]
) -> set[ItemT]:
    """`due` items, each condition's share rounded down or up."""
    groups = defaultdict(list)
    for item, condition in sorted(block, key=lambda cell: marks[cell[0]]):
        groups[condition].append(item)
    chosen, next_in_line = [], []
    for items in groups.values():
        exact = share * len(items)
        chosen += items[: math.floor(exact)]
        next_in_line += items[math.floor(exact) : math.ceil(exact)]
    return {*chosen, *sorted(next_in_line, key=marks.__getitem__)[: max(0, due - len(chosen))]}

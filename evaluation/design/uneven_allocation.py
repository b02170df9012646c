"""Blocks for a study in which items have different conditions, or only some of their pairs."""

import heapq
import math
import random
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import TypeVar

from evaluation.design.counterbalancing import counterbalanced
from evaluation.design.presets.base import Arm

ItemT = TypeVar("ItemT", bound=Hashable)


def deal(
    cells: Sequence[tuple[ItemT, Arm]], *, raters: int, block_size: int, seed: int, between: bool
) -> Iterator[list[tuple[ItemT, Arm]]]:
    """Blocks that hold every cell `raters` times between them, and no item twice.

    Each round holds every cell once, so a study that stops early is still balanced.
    """
    return counterbalanced(_rounds(_groups(cells, between), raters, block_size, seed))


def _rounds(
    groups: list[dict[ItemT, list[Arm]]], raters: int, block_size: int, seed: int
) -> Iterator[list[tuple[ItemT, Arm]]]:
    chance = random.Random(seed)
    for _ in range(raters):
        blocks = [block for group in groups for block in into_blocks(group, block_size, chance)]
        chance.shuffle(blocks)
        yield from blocks


def blocks_in_a_round(cells: Sequence[tuple[ItemT, Arm]], *, block_size: int, between: bool) -> int:
    return sum(_block_count(group, block_size) for group in _groups(cells, between))


def _groups(cells: Sequence[tuple[ItemT, Arm]], between: bool) -> list[dict[ItemT, list[Arm]]]:
    """Cells that may share a block, as each item's arms."""
    groups: dict[Arm | None, dict[ItemT, list[Arm]]] = defaultdict(dict)
    for item, arm in cells:
        groups[arm if between else None].setdefault(item, []).append(arm)
    return list(groups.values())


def _block_count(arms_of: dict[ItemT, list[Arm]], block_size: int) -> int:
    sizes = [len(arms) for arms in arms_of.values()]
    return max(math.ceil(sum(sizes) / block_size), *sizes)


def into_blocks(
    arms_of: dict[ItemT, list[Arm]], block_size: int, chance: random.Random
) -> list[list[tuple[ItemT, Arm]]]:
    """An item goes to the emptiest blocks, each of which takes the arm that it has least of."""
    count = _block_count(arms_of, block_size)
    blocks: list[list[tuple[ItemT, Arm]]] = [[] for _ in range(count)]
    held: list[dict[str, int]] = [defaultdict(int) for _ in range(count)]
    emptiest = [(0, 0.0, number) for number in range(count)]
    for item in chance.sample(list(arms_of), len(arms_of)):
        arms = chance.sample(arms_of[item], len(arms_of[item]))
        for size, _, number in [heapq.heappop(emptiest) for _ in arms]:
            times_held = held[number].__getitem__
            arm = min(dict.fromkeys(arms), key=lambda each: sum(map(times_held, each)))
            arms.remove(arm)
            blocks[number].append((item, arm))
            for name in arm:
                held[number][name] += 1
            heapq.heappush(emptiest, (size + 1, chance.random(), number))
    return blocks

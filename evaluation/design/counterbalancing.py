"""The order of the outputs on a screen."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import TypeVar

from evaluation.design.presets.base import Arm

ItemT = TypeVar("ItemT", bound=Hashable)


def counterbalanced(
    blocks: Iterable[list[tuple[ItemT, Arm]]],
) -> Iterator[list[tuple[ItemT, Arm]]]:
    """Each cell goes through the rows of a Williams square, and an arm's cells start at each.

    So every condition comes equally often in every place, and straight after every other.
    """
    first_row: dict[tuple[ItemT, Arm], int] = {}
    begun: Counter[Arm] = Counter()
    shown: Counter[tuple[ItemT, Arm]] = Counter()
    for block in blocks:
        for item, arm in block:
            if (item, arm) not in first_row:
                first_row[item, arm] = begun[arm]
                begun[arm] += 1
        yield [(item, _row(arm, first_row[item, arm], shown[item, arm])) for item, arm in block]
        shown.update(block)


def _row(arm: Arm, first: int, shown: int) -> Arm:
    size = len(arm)
    # 0, 1, -1, 2, -2 and so on.
    steps = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(size)]
    row = tuple(arm[(first + shown + step) % size] for step in steps)
    # An odd number of conditions needs the square's mirror image too.
    return row[::-1] if size % 2 and (first // size + shown // size) % 2 else row

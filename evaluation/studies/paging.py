"""Which trials share a page, in a phase that has `per_page`."""

from collections import defaultdict
from collections.abc import Iterable

from evaluation.design.screens import MOST_ON_A_PAGE
from evaluation.models import Item

# In a trial's details: how many trials its page has. They follow each other in the block.
PAGE_SIZE = "page_size"


def page_groups(items: Iterable[Item], column: str) -> list[list[Item]]:
    """Items of one role with the same cell in `column`. An empty cell keeps its item alone.

    The groups come in the order in which they are first met, and each is in the table's order.
    """
    groups: dict[object, list[Item]] = defaultdict(list)
    for item in items:
        cell = item.columns.get(column, "").strip()
        groups[(item.role, cell) if cell else item].append(item)
    return [sorted(group, key=lambda item: item.pk) for group in groups.values()]


def page_sizes(trials: int, per_page: int = MOST_ON_A_PAGE) -> list[int]:
    """For each of so many trials in a row, the size of its page. Only the last page is short."""
    return [min(per_page, trials - place // per_page * per_page) for place in range(trials)]

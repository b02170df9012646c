"""The stimuli that a study draws on, and which of them make a trial."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from django.db.models import Q

from analysis.stimuli import REAL
from evaluation.design.allocation import even_layout
from evaluation.design.budgeted_allocation import wave_layouts
from evaluation.design.presets.base import Arm
from evaluation.design.study import Design
from evaluation.design.uneven_allocation import blocks_in_a_round
from evaluation.design.waves import split_items
from evaluation.models import Item, Stimulus, Study
from evaluation.studies.paging import page_groups

# Items, each with its stimuli by condition name.
Rows = dict[Item, dict[str, Stimulus]]


@dataclass(frozen=True)
class Materials:
    # The items of real trials.
    real: Rows
    # By role, the researcher's own items for practice, checks and other phases.
    by_role: dict[str, Rows]
    # The keys of items that lack some conditions, each with those conditions.
    missing: dict[str, list[str]]
    # What is to be rated, if that is not every arm of every item.
    uneven_cells: list[tuple[Item, Arm]] | None
    # Items that share a page are dealt as one. The first stands for them all.
    pages: dict[Item, list[Item]] = field(default_factory=dict)
    # How many more items there are, where the study uses only a sample.
    spare_items: int = 0

    @property
    def stimuli(self) -> list[Stimulus]:
        return [stimulus for row in self.real.values() for stimulus in row.values()]

    @cached_property
    def everything(self) -> Rows:
        return {
            item: row for rows in (self.real, *self.by_role.values()) for item, row in rows.items()
        }

    @property
    def labels(self) -> list[str]:
        labels = {stimulus.label for row in self.everything.values() for stimulus in row.values()}
        labels |= {item.true_label for item in self.everything}
        return sorted(labels - {""}, key=lambda label: (label.casefold(), label))

    @property
    def dealt_cells(self) -> list[tuple[Item, Arm]]:
        cells = self.uneven_cells or []
        return [cell for cell in cells if cell[0] in self.pages] if self.pages else cells

    def dealt_to_a_block(self, block_size: int) -> int:
        """How many of `dealt_cells` are sure to fit in a block."""
        return max(1, block_size // max(map(len, self.pages.values()), default=1))

    def layout(self, *, block_size: int, between: bool) -> dict | None:
        """For `Study.layout`."""
        if not (cells := self.uneven_cells):
            return None
        size = self.dealt_to_a_block(block_size)
        return {
            "cells": len(cells),
            "blocks": blocks_in_a_round(self.dealt_cells, block_size=size, between=between),
            "conditions": Counter(name for _, arm in cells for name in arm),
        }

    def size(self, design: Design) -> dict:
        """As `layout`, whether or not the cells are uneven."""
        even = even_layout(len(self.real), design.arms(design.conditions), design.block_size)
        return self.layout(block_size=design.block_size, between=design.between) or even

    def only(self, items: Iterable[Item]) -> "Materials":
        real = {item: self.real[item] for item in items}
        cells = self.uneven_cells and [cell for cell in self.uneven_cells if cell[0] in real]
        pages = {first: page for first, page in self.pages.items() if first in real}
        return Materials(real, self.by_role, self.missing, cells, pages)

    def by_wave(self, design: Design) -> list["Materials"]:
        if design.waves == 1:
            return [self]
        units, size = list(self.pages or self.real), self.dealt_to_a_block(design.block_size)
        return [
            self.only(item for unit in wave for item in self.pages.get(unit, [unit]))
            for wave in split_items(units, waves=design.waves, block_size=size, seed=design.seed)
        ]

    def wave_sizes(self, design: Design) -> list[dict] | None:
        """For `Study.wave_sizes`."""
        if budget := design.answer_budget:
            sizes = {"waves": design.waves, "block_size": design.block_size}
            return wave_layouts(items=len(self.real), budget=budget, **sizes)
        return [each.size(design) for each in self.by_wave(design)] if design.waves > 1 else None


def load_materials(study: Study) -> Materials:
    whole, design = _all_materials(study), study.design
    if not design.sample_items:
        return whole
    deck = random.Random(f"{design.seed} sample").sample(list(whole.real), len(whole.real))
    drawn = set(deck[: design.sample_items])
    sample = whole.only(item for item in whole.real if item in drawn)
    return replace(sample, spare_items=len(deck) - len(drawn))


def _all_materials(study: Study) -> Materials:
    design, items = study.design, {item.pk: item for item in study.explanations.items.all()}
    conditions = {each.pk: each for each in study.explanations.conditions.all()}
    wanted = [pk for pk, each in conditions.items() if each.name in design.conditions]
    stimuli = Stimulus.objects.filter(item__explanations=study.explanations_id)
    found: Rows = {item: {} for item in items.values()}
    for stimulus in stimuli.filter(Q(condition__in=wanted) | ~Q(item__role=REAL)):
        stimulus.item, stimulus.condition = (
            items[stimulus.item_id],
            conditions[stimulus.condition_id],
        )
        found[stimulus.item][stimulus.condition.name] = stimulus

    by_role: dict[str, Rows] = defaultdict(dict)
    for item, row in found.items():
        by_role[item.role][item] = row
    real = by_role.pop(REAL, {})
    missing = {
        item.key: lacking
        for item, row in real.items()
        if (lacking := [name for name in design.conditions if name not in row])
    }
    if study.pair_list:
        listed = {(key, frozenset(sides)) for key, *sides in study.pair_list.pairs}
        cells = [(i, arm) for i, arm in _cells(design, real) if (i.key, frozenset(arm)) in listed]
        missing = {}
    elif missing and design.show and not design.skip_incomplete:
        cells = _cells(design, real)
    else:
        complete = {item: row for item, row in real.items() if item.key not in missing}
        if not design.page_column:
            return Materials(complete, dict(by_role), missing, None)
        cells = _cells(design, complete)
    real = {item: real[item] for item, _ in cells}
    groups = page_groups(real, design.page_column) if design.page_column else []
    return Materials(real, dict(by_role), missing, cells, {group[0]: group for group in groups})


def joined(parts: list[Materials], design: Design) -> Materials:
    """The real items of them all, with the other items of the first."""
    cells = None
    if any(part.uneven_cells for part in parts):
        cells = [cell for part in parts for cell in part.uneven_cells or _cells(design, part.real)]
    return Materials(
        {item: row for part in parts for item, row in part.real.items()},
        parts[0].by_role,
        {key: names for part in parts for key, names in part.missing.items()},
        cells,
        {first: page for part in parts for first, page in part.pages.items()},
    )


def _cells(design: Design, real: Rows) -> list[tuple[Item, Arm]]:
    return [
        (item, arm)
        for item, row in real.items()
        for arm in design.arms([name for name in design.conditions if name in row])
    ]

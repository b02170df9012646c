"""Turning a design into trials: real ones with their foils or sides, practice and checks."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import cycle, islice

import pandas as pd

from evaluation.design.allocation import allocate_in_groups, mark_share
from evaluation.design.budgeted_allocation import deal_wave
from evaluation.design.counterbalancing import counterbalanced
from evaluation.design.factors import rater_groups
from evaluation.design.presets.base import Arm, Preset
from evaluation.design.screens import OTHERS, Phase
from evaluation.design.study import Design
from evaluation.design.uneven_allocation import deal
from evaluation.design.waves import seed_of
from evaluation.models import Item, Stimulus, Trial
from evaluation.studies.accepted import accepted_answers
from evaluation.studies.materials import Materials
from evaluation.studies.obvious_trials import ObviousTrials
from evaluation.studies.paging import PAGE_SIZE, page_groups, page_sizes

Role = Trial.Role
# An item, its conditions in the order of their sides, and whether its label is a foil.
Cell = tuple[Item, Arm, bool]


@dataclass(frozen=True)
class PlannedTrial:
    """The fields of a `Trial`, before it is stored."""

    role: str
    label: str
    item: Item | None = None
    stimuli: list[Stimulus] = field(default_factory=list)
    expected: str = ""
    content: dict | None = None
    phase: int = 0
    details: dict = field(default_factory=dict)

    @property
    def conditions(self) -> list[str]:
        return [stimulus.condition.name for stimulus in self.stimuli]

    def right_answer(self, preset: Preset) -> str:
        """To the task's own question. Empty if it has none, or if the trial is of no item."""
        if not self.item:
            return ""
        predicted, true = self.stimuli[0].label, self.item.true_label
        return preset.right_answer(shown=self.label, predicted=predicted, true=true)


class Planner:
    """The order of its random draws is part of every design's hash, so only add to their end."""

    def __init__(self, design: Design, materials: Materials) -> None:
        self._design, self._preset, self._materials = design, design.preset, materials
        self._items, self._labels = list(materials.real), materials.labels
        self._obvious = ObviousTrials(design, materials)

    def blocks(self) -> Iterator[list[PlannedTrial]]:
        """Of every wave. On a budget, only the first can be known before any answers."""
        if self._design.answer_budget:
            yield from self.budgeted_wave(1, [], None)
            return
        for number in range(1, self._design.waves + 1):
            yield from self.wave(number)

    def wave(self, number: int) -> Iterator[list[PlannedTrial]]:
        """It is dealt by itself, and so is balanced by itself. Waves are numbered from 1."""
        design = self._design
        *earlier, own = self._materials.by_wave(design)[:number]
        before = design.raters * sum(each.size(design)["blocks"] for each in earlier)
        return self.blocks_of(self.dealt(own, design.raters, portion=number - 1), before)

    def budgeted_wave(
        self, number: int, earlier: list[tuple[Item, Arm]], choices: pd.DataFrame | None
    ) -> Iterator[list[PlannedTrial]]:
        design = self._design
        *before, own = (self._materials.wave_sizes(design) or [])[:number]
        blocks = deal_wave(
            self._items,
            design.conditions,
            answers=own["cells"],
            block_size=design.block_size,
            seed=design.seed,
            earlier=earlier,
            choices=choices,
        )
        dealt = ([(item, arm, False) for item, arm in block] for block in blocks)
        return self.blocks_of(dealt, sum(each["blocks"] for each in before))

    def blocks_of(self, dealt: Iterable[list[Cell]], before: int) -> Iterator[list[PlannedTrial]]:
        """`before` is how many blocks the study has ahead of these."""
        for number, cells in enumerate(dealt, start=before):
            yield self._block(number, cells)

    def dealt(self, materials: Materials, raters: int, *, portion: int) -> Iterator[list[Cell]]:
        design = self._design
        seed = seed_of(design.seed, portion)
        sizes = {"raters": raters, "block_size": design.block_size, "seed": seed}
        arms = design.arms(design.conditions)
        if cells := materials.dealt_cells:
            pages = materials.pages
            sizes["block_size"] = materials.dealt_to_a_block(design.block_size)
            for block in deal(cells, between=design.between, **sizes):
                yield [
                    (each, arm, False) for item, arm in block for each in pages.get(item, [item])
                ]
            return
        groups = rater_groups(design.factors, arms)
        blocks = allocate_in_groups(list(materials.real), groups, between=design.between, **sizes)
        if design.ranks:
            for block in counterbalanced(blocks):
                yield [(item, arm, False) for item, arm in block]
            return
        # A mark swaps the sides of a pair, and gives a single stimulus a false label.
        for marked in mark_share(blocks, share=0.5 if design.sides > 1 else design.foil_share):
            yield [self._cell(*each) for each in marked]

    def _cell(self, item: Item, arm: Arm, marked: bool) -> Cell:
        return item, arm[::-1] if marked else arm, marked and self._preset.takes_foils

    def _block(self, number: int, cells: list[Cell]) -> list[PlannedTrial]:
        design = self._design
        chance = random.Random(f"{design.seed} block {number}")
        real = [self._trial(Role.REAL, *cell) for cell in cells]
        main = real + self._checks(number, real, chance)
        # Marks fall on the earliest of equal cells, which must not show in the order.
        chance.shuffle(main)
        practice = self._extras(Role.PRACTICE, Role.PRACTICE, design.practice, cells, chance)
        planned = self._in_phases(practice, design.main_run)
        for run in design.runs:
            phase = design.all_phases[run[0]]
            if phase.items:
                # Seeded by the source, so that two phases on it meet the same items.
                draw = random.Random(f"{design.seed} block {number} {phase.items}")
                trials = self._extras(Role.EXAMPLE, phase.items, phase.trials, cells, draw)
            else:
                trials = main if run == design.main_run else chance.sample(real, len(real))
                trials = self._in_table_order(trials) if design.in_order else trials
            planned += self._in_phases(trials, run)
        return planned

    def _in_table_order(self, trials: list[PlannedTrial]) -> list[PlannedTrial]:
        """Checks keep their random places."""
        real = [trial for trial in trials if trial.role == Role.REAL]
        ordered = iter(sorted(real, key=lambda trial: trial.stimuli[0].item_id))
        return [next(ordered) if trial.role == Role.REAL else trial for trial in trials]

    def _in_phases(self, trials: list[PlannedTrial], run: list[int]) -> list[PlannedTrial]:
        trials = _in_pages(trials, self._design.all_phases[run[0]])
        return [self._in_phase(trial, number, run) for trial in trials for number in run]

    def _in_phase(self, trial: PlannedTrial, number: int, run: list[int]) -> PlannedTrial:
        """Right answers are kept only where they are used: for feedback, a check or a score."""
        phase, details = self._design.all_phases[number], dict(trial.details)
        last_of_run = trial.role in (Role.PRACTICE, Role.CHECK) and number == run[-1]
        is_told = phase.feedback or phase.until_right
        is_judged = phase.asks and (is_told or last_of_run or self._design.is_scored(number))
        if is_judged and trial.item:
            listed = list(self._materials.everything[trial.item])
            screen = self._design.screens[number]
            if accepted := accepted_answers(trial.item, screen, listed, trial.conditions):
                details["accepted"] = accepted
        role = Role.EXAMPLE if trial.role == Role.REAL and not phase.asks else trial.role
        expected = trial.expected if is_judged else ""
        return replace(trial, role=role, phase=number, expected=expected, details=details)

    def _trial(self, role: str, item: Item, arm: Arm, is_foil: bool) -> PlannedTrial:
        """An item that lacks the arm shows its own rows, but hides what the arm hides."""
        row = self._materials.everything[item]
        if role != Role.REAL and (room := self._design.sides - len(arm)):
            # Accepted answers may name any of its rows, so all are shown.
            arm += tuple(name for name in self._design.conditions if name not in arm)[:room]
        has_arm = all(name in row for name in arm)
        stimuli = [row[name] for name in arm] if has_arm else self._own_rows(row, arm)
        label = (is_foil and self._foil(item)) or stimuli[0].label
        expected = PlannedTrial(role, label, item, stimuli).right_answer(self._preset)
        details = {} if has_arm else self._looks_like(arm)
        return PlannedTrial(role, label, item, stimuli, expected, details=details)

    def _own_rows(self, row: dict[str, Stimulus], arm: Arm) -> list[Stimulus]:
        """They change sides whenever the arm does."""
        own, order = list(row.values())[: len(arm)], sorted(arm, key=self._design.conditions.index)
        return [own[order.index(name)] for name in arm]

    def _looks_like(self, arm: Arm) -> dict:
        return {"like": list(arm)} if self._design.hide else {}

    def _foil(self, item: Item) -> str | None:
        """The same for every condition, so that conditions meet equally hard foils."""
        false = false_labels(item, self._materials.everything[item], self._labels)
        return random.Random(f"{self._design.seed} {item.key}").choice(false) if false else None

    def _extras(
        self, role: str, source: str, count: int, cells: list[Cell], chance: random.Random
    ) -> list[PlannedTrial]:
        """The researcher's rows of a role, or else items from outside the block.

        They come under each of the block's conditions in turn.
        """
        if not count:
            return []
        if source != OTHERS and (own := list(self._materials.by_role.get(source, ()))):
            items = [own[place] for place in sorted(chance.sample(range(len(own)), count))]
        else:
            met = {item for item, _, _ in cells}
            drawn = chance.sample(self._items, min(len(self._items), count + len(met)))
            items = list(islice((item for item in drawn if item not in met), count))
        in_order = self._design.conditions.index
        arms = dict.fromkeys(tuple(sorted(arm, key=in_order)) for _, arm, _ in cells)
        return [
            self._trial(role, *self._cell(item, arm, marked=turn % 2 == 1))
            for turn, (item, arm) in enumerate(zip(items, cycle(arms)))
        ]

    def _checks(
        self, number: int, real: list[PlannedTrial], chance: random.Random
    ) -> list[PlannedTrial]:
        """Each in the form of one of the block's real trials, so that it does not stand out."""
        count, checks = self._design.checks, []
        if own := list(self._materials.by_role.get(Role.CHECK, ())):
            return [
                self._trial(Role.CHECK, item, tuple(chance.choice(real).conditions), False)
                for item in chance.sample(own, count)
            ]
        for turn in range(number, number + count):
            like = chance.choice(real)
            check, content = self._obvious.make(like.stimuli, chance, turned=turn % 2 == 1)
            details = self._looks_like(tuple(like.conditions))
            checks.append(
                PlannedTrial(Role.CHECK, check.label, None, [], check.expected, content, 0, details)
            )
        return checks


def _in_pages(trials: list[PlannedTrial], phase: Phase) -> list[PlannedTrial]:
    if not phase.shares_pages:
        return trials
    if isinstance(phase.per_page, int):
        sizes = page_sizes(len(trials), phase.per_page)
    else:
        of_item = {trial.item: trial for trial in trials if trial.item}
        groups = page_groups(of_item, phase.per_page)
        trials = [of_item[item] for group in groups for item in group]
        sizes = [size for group in groups for size in page_sizes(len(group))]
    return [
        replace(trial, details=trial.details | {PAGE_SIZE: size})
        for trial, size in zip(trials, sizes, strict=True)
    ]


def false_labels(item: Item, stimuli: dict[str, Stimulus], labels: list[str]) -> list[str]:
    taken = {item.true_label, *(stimulus.label for stimulus in stimuli.values())}
    return [label for label in labels if label not in taken]

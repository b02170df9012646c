"""Turning a design into trials: practice, real ones with their foils or sides, and checks."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from evaluation.design.allocation import allocate, mark_share
from evaluation.design.study import Design
from evaluation.design.wording import fill
from evaluation.models import Item, Stimulus, Trial
from evaluation.studies.materials import Materials

Role = Trial.Role
Arm = tuple[str, ...]


@dataclass(frozen=True)
class PlannedTrial:
    role: str
    label: str
    item: Item | None = None
    stimuli: list[Stimulus] = field(default_factory=list)
    expected: str = ""
    # A check has no item or stimuli, and brings its own document and explanations.
    content: dict | None = None


class Planner:
    def __init__(self, design: Design, materials: Materials) -> None:
        self._design, self._task = design, design.task_type
        self._rows, self._labels = materials.complete, materials.labels
        self._items, self._stimuli = list(materials.complete), materials.stimuli

    def blocks(self) -> Iterator[list[PlannedTrial]]:
        design = self._design
        arms = self._task.arms(design.conditions)
        allocation = allocate(
            self._items,
            arms,
            raters=design.raters,
            block_size=design.block_size,
            seed=design.seed,
            between=design.between,
        )
        share = 0.5 if len(arms[0]) == 2 else design.foil_share
        for number, cells in enumerate(mark_share(allocation, share=share)):
            chance = random.Random(f"{design.seed} block {number}")
            trials = [self._trial(Role.REAL, *cell) for cell in cells]
            trials += [
                self._check(chance.choice(trials[: len(cells)]), chance, (number + count) % 2 == 1)
                for count in range(design.checks)
            ]
            # Marks fall on the earliest of equal cells, which must not show in the order.
            chance.shuffle(trials)
            yield [*self._practice(cells, chance), *trials]

    def _trial(self, role: str, item: Item, arm: Arm, marked: bool) -> PlannedTrial:
        stimuli = [self._rows[item][name] for name in (reversed(arm) if marked else arm)]
        predicted = stimuli[0].label
        label = (marked and self._task.takes_foils and self._foil(item)) or predicted
        expected = self._task.right_answer(shown=label, predicted=predicted, true=item.true_label)
        return PlannedTrial(role, label, item, stimuli, expected if role == Role.PRACTICE else "")

    def _foil(self, item: Item) -> str | None:
        """The same for every condition, so that conditions meet equally hard foils."""
        false = false_labels(item, self._rows[item], self._labels)
        return random.Random(f"{self._design.seed} {item.key}").choice(false) if false else None

    def _practice(
        self, cells: list[tuple[Item, Arm, bool]], chance: random.Random
    ) -> list[PlannedTrial]:
        """Items from outside the block, under each of its conditions in turn."""
        count, own = self._design.practice, {item for item, _, _ in cells}
        if not count:
            return []
        drawn = chance.sample(self._items, min(len(self._items), count + len(own)))
        arms = list(dict.fromkeys(arm for _, arm, _ in cells))
        return [
            self._trial(Role.PRACTICE, item, arms[turn % len(arms)], marked=turn % 2 == 1)
            for turn, item in enumerate(islice((i for i in drawn if i not in own), count))
        ]

    def _check(self, like: PlannedTrial, chance: random.Random, turned: bool) -> PlannedTrial:
        """In the form of one of the block's real trials, so that it does not stand out."""
        label, other = chance.sample(self._labels, 2)
        check = self._task.check(label, other, turned=turned)
        explanations = [
            self._obvious(subject, model.content)
            for subject, model in zip(check.subjects, like.stimuli, strict=True)
        ]
        document = fill(self._design.words["check"], label=label)
        return PlannedTrial(
            Role.CHECK,
            check.label,
            expected=check.expected,
            content={"document": document, "explanations": explanations},
        )

    def _obvious(self, label: str, like: dict) -> dict:
        sentence = self._design.words["check"]
        if like == {"text": ""} and self._design.show_document:  # A control has only the document.
            return like
        if "keywords" in like:
            terms = [term for term in self._typical[label] if term.casefold() != label.casefold()]
            return {"keywords": [label, *terms][: max(1, len(like["keywords"]))]}
        if "highlights" in like:
            before, _, after = sentence.partition("{label}")
            return {"highlights": [[before, 0], [label, 1], [fill(after, label=label), 0]]}
        return {"text": fill(sentence, label=label)}

    @cached_property
    def _typical(self) -> dict[str, list[str]]:
        """Each label's commonest keywords, among those that no other label has."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for stimulus in self._stimuli:
            counts[stimulus.label].update(stimulus.content.get("keywords", []))
        spread = Counter(term for terms in counts.values() for term in terms)
        return {
            label: [term for term, _ in counts[label].most_common() if spread[term] == 1][:20]
            for label in self._labels
        }


def false_labels(item: Item, stimuli: dict[str, Stimulus], labels: list[str]) -> list[str]:
    taken = {item.true_label, *(stimulus.label for stimulus in stimuli.values())}
    return [label for label in labels if label not in taken]

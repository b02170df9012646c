"""Attention checks for a study of explanations, made from its own labels and keywords."""

import random
from collections import Counter, defaultdict
from functools import cached_property

from evaluation.design.presets.base import Check
from evaluation.design.study import Design
from evaluation.design.wording import fill
from evaluation.models import Stimulus
from evaluation.studies.materials import Materials


class ObviousTrials:
    def __init__(self, design: Design, materials: Materials) -> None:
        self._design, self._materials, self._labels = design, materials, materials.labels

    def make(
        self, like: list[Stimulus], chance: random.Random, *, turned: bool
    ) -> tuple[Check, dict]:
        """The check, and what it shows in place of an item and its stimuli."""
        label, other = chance.sample(self._labels, 2)
        check = self._design.preset.check(label, other, turned=turned)
        explanations = [
            self._explanation(subject, model.content)
            for subject, model in zip(check.subjects, like, strict=True)
        ]
        document = fill(self._design.words["check"], label=label)
        return check, {"document": document, "explanations": explanations}

    def _explanation(self, label: str, like: dict) -> dict:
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
        for stimulus in self._materials.stimuli:
            counts[stimulus.label].update(stimulus.content.get("keywords", []))
        spread = Counter(term for terms in counts.values() for term in terms)
        return {
            label: [term for term, _ in counts[label].most_common() if spread[term] == 1][:20]
            for label in self._labels
        }

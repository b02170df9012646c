"""Simulated raters for a study, and a browser for them that reaches only this site.

They read explanations with a sentence encoder. On a researcher's own screen they read nothing,
and favour every condition over the baseline by a planted effect.
"""

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import zip_longest
from statistics import NormalDist
from typing import Any

import httpx
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.urls import resolve

from evaluation.collection.forms import prompt_groups
from evaluation.collection.sittings import Step, frozen_sitting, stored_trials
from evaluation.design.questions.base import Fields, Posted, Prompt, Unanswered
from evaluation.errors import Refused
from evaluation.jobs.child import TorchProcess
from evaluation.models import Participation, Study, Trial
from evaluation.models.answers import token_in
from evaluation.studies.planning import PlannedTrial
from hits.judgement import Similarity, Verdict
from hits.raters import SimulatedRater

# On a normal scale whose variance, apart from the effect, is about 1.
PLANTED_EFFECT = 0.8
RATER_SD, ITEM_SD, NOISE_SD = 0.4, 0.4, 0.8
# Where a question has a right answer, a rater who likes the stimulus this much gives it.
RIGHT_ABOVE = 0.35
USUAL_SECONDS = 9
_TRIES = 1000


@dataclass
class Answering:
    """One rater's answers. The same page gets the same ones, so a rehearsal can resume."""

    study: Study
    seed: str
    _sittings: dict[str, tuple[list[Step], dict[int, PlannedTrial]]] = field(default_factory=dict)

    def __call__(self, url: httpx.URL, place: int, verdict: Verdict | None) -> Fields:
        (steps, trials), preset = self._sitting(url.path), self.study.design.preset
        step, chance = steps[place], random.Random(f"{self.seed} {place}")
        if step.page == "comprehension":
            return {f"c{n}": each.answer for n, each in enumerate(self.study.design.comprehension)}
        groups = prompt_groups(self.study, step)
        seconds = USUAL_SECONDS * len(groups) * chance.lognormvariate(0, 0.4)
        fields: Fields = {"page_ms": f"{1000 * seconds:.0f}"}
        for prompts, shown, prefix in zip_longest(groups, step.trials, step.prefixes):
            trial = trials[shown.id] if shown else None
            for prompt in prompts:
                name = prompt.field.removeprefix(prefix or "")
                liking = self._liking(name, trial, verdict, chance)
                accepted = shown.accepted.get(name) if shown else None
                if accepted and trial and trial.role != Trial.Role.REAL:
                    fields |= _judged(prompt, accepted, len(liking), chance, right=True)
                elif trial and name == preset.field and (right := trial.right_answer(preset)):
                    fields |= _judged(prompt, right, 1, chance, right=max(liking) > RIGHT_ABOVE)
                else:
                    fields |= prompt.question.simulate(prompt, liking, chance)
        return fields

    def _sitting(self, path: str) -> tuple[list[Step], dict[int, PlannedTrial]]:
        if path not in self._sittings:
            own = Participation.objects.get(token=token_in(resolve(path).kwargs["signed"]))
            steps = frozen_sitting(own.study_id, own.block_id, own.token).steps
            self._sittings[path] = steps, dict(stored_trials(own.block_id))
        return self._sittings[path]

    def _liking(
        self,
        name: str,
        trial: PlannedTrial | None,
        verdict: Verdict | None,
        chance: random.Random,
    ) -> list[float]:
        design = self.study.design
        if verdict:  # Every answer follows how convincing they found the trial.
            sure, sides = (verdict.confidence - 0.5) / 5, design.sides
            return [sure if sides == 1 or n == verdict.option else sure / 2 for n in range(sides)]
        if not (trial and trial.item):
            return [chance.random() for _ in range(design.sides)]
        shared = random.Random(self.seed).gauss(0, RATER_SD) - PLANTED_EFFECT / 2
        shared += random.Random(f"{design.seed} item {trial.item.pk}").gauss(0, ITEM_SD)
        # A question that comes again later is first asked before people get any help.
        later = [design.screens[n] for n in design.analysed_phases if n > trial.phase]
        effect = 0 if any(name in each.questions for each in later) else PLANTED_EFFECT
        return [
            NormalDist().cdf(
                shared + effect * (condition != design.baseline) + chance.gauss(0, NOISE_SD)
            )
            for condition in trial.conditions
        ]


def _judged(
    prompt: Prompt, accepted: str, sides: int, chance: random.Random, *, right: bool
) -> Fields:
    """An answer that is accepted, or one that is not. The last try stands if none is found."""
    question, accepts = prompt.question, prompt.question.accepts(prompt, accepted)

    def is_accepted(fields: Fields) -> bool:
        posted = Posted({k: v if isinstance(v, list) else [v] for k, v in fields.items()})
        try:
            return accepts(question.read(prompt, posted))
        except Unanswered:
            return False

    # Chance would never hit on a word, or on one number among many.
    fields = question.giving(prompt, accepted)
    if right and is_accepted(fields):
        return fields
    for _ in range(_TRIES):
        fields = question.simulate(prompt, [chance.random() for _ in range(sides)], chance)
        if is_accepted(fields) == right:
            break
    return fields


@dataclass(frozen=True)
class Crowd:
    study: Study
    site: httpx.Client
    similarity: Similarity | None

    def rater(self, number: int) -> SimulatedRater:
        """The same number gives the same rater."""
        seed = f"{self.study.design.seed} {number}"
        answering = Answering(self.study, seed)
        return SimulatedRater(seed=seed, answering=answering, similarity=self.similarity)


@contextmanager
def simulated_crowd(study: Study) -> Iterator[Crowd]:
    if not study.simulated:
        raise Refused("Simulated raters only take part in rehearsals.")
    site = httpx.Client(
        transport=httpx.WSGITransport(WSGIHandler()),
        base_url=settings.PUBLIC_URL or "http://localhost",
    )
    with site, ExitStack() as stack:
        reads = not study.design.show
        yield Crowd(
            study, site, _similarity(stack.enter_context(TorchProcess())) if reads else None
        )


def _similarity(child: Any) -> Similarity:
    return cache(lambda first, second: float(child.call("similarity", first=first, second=second)))

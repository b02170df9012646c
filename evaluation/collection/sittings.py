"""A block as its holder meets it: every page between consent and the debrief."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from evaluation.collection.display import ShownTrial, shown_trial
from evaluation.models import Item, Participation, Stimulus, Study, Trial
from evaluation.studies.planning import PlannedTrial

Stage = Participation.Stage
COMPREHENSION_TRIES = 2
_TRIAL = ("pk", "role", "shown_label", "expected", "content", "item__text")


@dataclass(frozen=True)
class Step:
    stage: str
    # Its template: instructions, trial, feedback, comprehension or questionnaire.
    page: str
    number: int = 1
    total: int = 1
    trial: ShownTrial | None = None


@dataclass(frozen=True)
class Sitting:
    study: Study
    steps: list[Step]

    def after_comprehension(self) -> int:
        return next(place for place, step in enumerate(self.steps) if step.stage == Stage.TRIALS)


def make_sitting(study: Study, trials: Sequence[tuple[int, PlannedTrial]]) -> Sitting:
    """`trials` are in order, each with its row's id."""
    design = study.design
    shown = [shown_trial(trial_id, trial, design) for trial_id, trial in trials]
    practice = [trial for trial in shown if trial.role == Trial.Role.PRACTICE]
    others = shown[len(practice) :]
    steps = [Step(Stage.INSTRUCTIONS, "instructions")]
    steps += [
        Step(Stage.PRACTICE, page, number, len(practice), trial)
        for number, trial in enumerate(practice, start=1)
        for page in ("trial", "feedback")
    ]
    if design.comprehension:
        # Each try is a step of its own, so a form that is sent twice cannot use up both.
        steps += [
            Step(Stage.COMPREHENSION, "comprehension", attempt, COMPREHENSION_TRIES)
            for attempt in range(1, COMPREHENSION_TRIES + 1)
        ]
    steps += [
        Step(Stage.TRIALS, "trial", number, len(others), trial)
        for number, trial in enumerate(others, start=1)
    ]
    if design.questionnaire:
        steps.append(Step(Stage.QUESTIONNAIRE, "questionnaire"))
    return Sitting(study, steps)


@lru_cache(maxsize=2000)
def frozen_sitting(study_id: int, block_id: int, token: str) -> Sitting:
    """Launch froze all of this, so it is read once and kept.

    The participation's token is part of the key, because a restored database reuses ids.
    """
    rows = (
        Trial.objects.filter(block=block_id)
        .order_by("position", "slots__side")
        .values_list(*_TRIAL, "slots__stimulus__label", "slots__stimulus__content")
    )
    trials = []
    for (pk, role, label, expected, content, text), slots in groupby(rows, lambda row: row[:-2]):
        stimuli = [Stimulus(label=each[-2], content=each[-1]) for each in slots if not content]
        item = None if content else Item(text=text)
        trials.append((pk, PlannedTrial(role, label, item, stimuli, expected, content)))
    return make_sitting(Study.objects.get(pk=study_id), trials)

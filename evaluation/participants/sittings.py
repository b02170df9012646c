"""A block as its holder meets it: every page between consent and the debrief."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from django.db.models import Prefetch

from evaluation.models import Participation, Study, Trial, TrialStimulus
from evaluation.participants.display import ShownTrial, shown_trial
from evaluation.studies.planning import PlannedTrial

Stage = Participation.Stage
COMPREHENSION_TRIES = 2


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
def frozen_sitting(block_id: int, token: str) -> Sitting:
    """Launch froze all of this, so it is read once and kept.

    The participation's token is part of the key, because a restored database reuses ids.
    """
    slots = TrialStimulus.objects.select_related("stimulus").order_by("side")
    trials = (
        Trial.objects.filter(block=block_id)
        .select_related("item")
        .prefetch_related(Prefetch("slots", slots))
        .order_by("position")
    )
    return make_sitting(Study.objects.get(blocks=block_id), [(t.pk, _planned(t)) for t in trials])


def _planned(trial: Trial) -> PlannedTrial:
    stimuli = [slot.stimulus for slot in trial.slots.all()]
    return PlannedTrial(
        trial.role, trial.shown_label, trial.item, stimuli, trial.expected, trial.content
    )

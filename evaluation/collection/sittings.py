"""A block as its holder meets it: every page between consent and the debrief."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from evaluation.collection.display import ShownTrial, shown_trial
from evaluation.collection.media import PlacedFile, SittingMedia
from evaluation.core.compiled import CompiledRecord, CompiledRows
from evaluation.design.questionnaire import QuestionnairePage, pages_for
from evaluation.design.study import Design
from evaluation.models import Condition, Item, Participation, Stimulus, Study, Trial
from evaluation.studies.planning import PlannedTrial

Stage = Participation.Stage
COMPREHENSION_TRIES = 2
_OF_THE_TRIAL = ("pk", "role", "shown_label", "expected", "content", "phase", "details")
_OF_THE_ITEM = ("text", "true_label", "probability", "columns")
_OF_A_SIDE = [f"slots__stimulus__{name}" for name in ("label", "content", "condition__name")]
_COLUMNS = (*_OF_THE_TRIAL, "item", *(f"item__{name}" for name in _OF_THE_ITEM), *_OF_A_SIDE)

_study = CompiledRecord(Study, lambda pk: Study.objects.filter(pk=pk))
_sides_of_block = CompiledRows(
    lambda block: (
        Trial.objects.filter(block=block).order_by("position", "slots__side").values_list(*_COLUMNS)
    )
)


@dataclass(frozen=True)
class Step:
    stage: str
    # Its template: instructions, trial, feedback, comprehension or questionnaire.
    page: str
    number: int = 1
    total: int = 1
    trials: tuple[ShownTrial, ...] = ()
    instructions: str = ""
    questionnaire: QuestionnairePage | None = None
    # On the last page of a phase that has one.
    pass_mark: int = 0
    # On the trials of a phase that may be skipped: the place of the first step after it.
    skips_to: int = 0

    @property
    def trial(self) -> ShownTrial | None:
        """The first. Those that share its page are of the same phase."""
        return self.trials[0] if self.trials else None

    @property
    def prefixes(self) -> list[str]:
        """For each trial, what the names of its form fields begin with."""
        count = len(self.trials)
        return [f"t{number}-" for number in range(1, count + 1)] if count > 1 else [""] * count

    @property
    def files(self) -> list[PlacedFile]:
        return [file for trial in self.trials for file in trial.files]

    def by_trial(self, values: dict[str, Any]) -> list[dict[str, Any]]:
        """A page's values as the answer to each of its trials."""
        if len(self.trials) == 1:
            return [values]
        return [
            {name.removeprefix(prefix): v for name, v in values.items() if name.startswith(prefix)}
            for prefix in self.prefixes
        ]


@dataclass(frozen=True)
class Sitting:
    study: Study
    steps: list[Step]

    def after_comprehension(self) -> int:
        return next(place for place, step in enumerate(self.steps) if step.stage == Stage.TRIALS)

    def files_ahead(self, place: int) -> list[PlacedFile]:
        """Those that the next page adds, unless they could help with the answer on this one."""
        step, following = self.steps[place], self.steps[place + 1 : place + 2]
        if not (following and (files := following[0].files)):
            return []
        asked = {trial.item_id for trial in step.trials if step.page == "trial"}
        if any(trial.item_id in asked for trial in following[0].trials):
            return []
        here = {file.address for file in step.files}
        return [file for file in files if file.address not in here]

    def file_at(self, place: int, address: str) -> PlacedFile | None:
        """None unless someone on this page may fetch it."""
        allowed = [*self.steps[place].files, *self.files_ahead(place)]
        return next((file for file in allowed if file.address == address), None)


def make_sitting(
    study: Study, trials: Sequence[tuple[int, PlannedTrial]], *, for_rater: bool = False
) -> Sitting:
    """`trials` are in order, each with its row's id. A preview's media come from the admin."""
    design = study.design
    media = SittingMedia(study, [trial for _, trial in trials], for_rater=for_rater)
    shown = [shown_trial(trial_id, trial, design, media) for trial_id, trial in trials]
    practice = [trial for trial in shown if trial.role == Trial.Role.PRACTICE]
    real = next(trial for _, trial in trials if trial.role == Trial.Role.REAL)
    condition = real.conditions[0]
    instructions = design.instructions(condition)
    steps = [Step(Stage.INSTRUCTIONS, "instructions", instructions=instructions)]
    steps += _trial_steps(design, Stage.PRACTICE, practice, design.main_run)
    if design.comprehension:
        # Each try is a step of its own, so a form that is sent twice cannot use up both.
        steps += [
            Step(Stage.COMPREHENSION, "comprehension", n, COMPREHENSION_TRIES, (), instructions)
            for n in range(1, COMPREHENSION_TRIES + 1)
        ]
    for run in design.runs:
        phase = design.all_phases[run[0]]
        steps += _page_steps(Stage.TRIALS, pages_for(design, condition, before=phase.name))
        if text := phase.instructions:
            steps.append(Step(Stage.TRIALS, "instructions", instructions=text))
        own = [trial for trial in shown[len(practice) :] if trial.phase in run]
        added = _trial_steps(design, Stage.TRIALS, own, run)
        end = len(steps) + len(added)
        steps += [replace(step, skips_to=end) for step in added] if phase.may_skip else added
        steps[-1] = replace(steps[-1], pass_mark=design.all_phases[run[-1]].pass_mark)
    steps += _page_steps(Stage.QUESTIONNAIRE, pages_for(design, condition))
    return Sitting(study, steps)


def _page_steps(stage: str, pages: list[QuestionnairePage]) -> list[Step]:
    return [Step(stage, "questionnaire", instructions=p.text, questionnaire=p) for p in pages]


def _trial_steps(
    design: Design, stage: str, trials: list[ShownTrial], run: list[int]
) -> list[Step]:
    """An item that is asked once in each phase of a run counts as one trial."""
    steps, place = [], 0
    while place < len(trials):
        trial = trials[place]
        together = tuple(trials[place : place + trial.page_size])
        phase = design.all_phases[trial.phase]
        ends_practice = stage == Stage.PRACTICE and trial.phase == run[-1] and phase.asks
        pages = ("trial", "feedback") if phase.feedback or ends_practice else ("trial",)
        number, total = place // len(run) + 1, len(trials) // len(run)
        steps += [Step(stage, page, number, total, together) for page in pages]
        place += trial.page_size
    return steps


def stored_trials(block_id: int) -> list[tuple[int, PlannedTrial]]:
    """In one query. Their items and stimuli hold only what a page needs."""
    rows = (dict(zip(_COLUMNS, row, strict=True)) for row in _sides_of_block(block_id))
    trials = []
    for pk, group in groupby(rows, lambda row: row["pk"]):
        sides = list(group)
        row, item, stimuli = sides[0], None, []
        if row["item"]:
            item = Item(pk=row["item"], **{name: row[f"item__{name}"] for name in _OF_THE_ITEM})
            stimuli = [
                Stimulus(item=item, label=label, content=content, condition=Condition(name=name))
                for label, content, name in map(itemgetter(*_OF_A_SIDE), sides)
            ]
        rest = [row[name] for name in ("expected", "content", "phase", "details")]
        trials.append((pk, PlannedTrial(row["role"], row["shown_label"], item, stimuli, *rest)))
    return trials


@lru_cache(maxsize=2000)
def frozen_sitting(study_id: int, block_id: int, token: str) -> Sitting:
    """Launch froze all of this, so it is read once and kept.

    The participation's token is part of the key, because a restored database reuses ids.
    """
    return make_sitting(_study.get(study_id), stored_trials(block_id), for_rater=True)

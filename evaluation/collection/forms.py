"""The questions on each page of a sitting, and whether their answers are right."""

from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from evaluation.collection.display import ShownTrial
from evaluation.collection.media import PLAYS, counted_plays
from evaluation.collection.sittings import Step
from evaluation.design.markup import with_label
from evaluation.design.questions.base import Posted, Prompt, Question, Unanswered
from evaluation.design.questions.choice import Choice
from evaluation.design.screens import by_field
from evaluation.models import Study

# The one value of a page on which someone skipped the rest of a phase.
SKIPPED = "skipped"


class AskedQuestion(NamedTuple):
    prompt: Prompt
    controls: Markup
    error: str


class StepForm:
    def __init__(self, posted: Posted | None, *, study: Study, step: Step) -> None:
        self.data = posted or Posted()
        self._groups = prompt_groups(study, step)
        self.values: dict[str, Any] = {}
        self.errors: dict[str, str] = {}
        if posted is None:
            return
        if step.skips_to and posted.get(SKIPPED):
            self.values[SKIPPED] = True
            return
        for prompt in chain(*self._groups):
            try:
                self.values[prompt.field] = prompt.question.read(prompt, posted)
            except Unanswered as advice:
                self.errors[prompt.field] = str(advice)
        if step.page != "trial":
            return
        for prefix, trial in zip(step.prefixes, step.trials, strict=True):
            if trial.files and (plays := counted_plays(trial.files, posted)):
                self.values[prefix + PLAYS] = plays
            if trial.accepted and study.design.all_phases[trial.phase].until_right:
                self._refuse_wrong(trial_prompts(study, trial, prefix), trial, prefix)

    def _refuse_wrong(self, prompts: list[Prompt], trial: ShownTrial, prefix: str) -> None:
        for prompt in (each for each in prompts if each.field in self.values):
            accepted = trial.accepted.get(prompt.field.removeprefix(prefix))
            if accepted and not prompt.question.accepts(prompt, accepted)(
                self.values[prompt.field]
            ):
                self.errors[prompt.field] = prompt.words["not_yet_right"]

    def question_groups(self) -> list[list[AskedQuestion]]:
        data, errors = self.data, self.errors
        return [
            [AskedQuestion(p, p.question.render(p, data), errors.get(p.field, "")) for p in group]
            for group in self._groups
        ]


def prompt_groups(study: Study, step: Step) -> list[list[Prompt]]:
    """A list for each trial of the page. A page without trials has one list."""
    design = study.design
    if step.trials:
        return [
            trial_prompts(study, trial, prefix) if step.page == "trial" else []
            for prefix, trial in zip(step.prefixes, step.trials, strict=True)
        ]
    questions: dict[str, Question] = {}
    if page := step.questionnaire:
        questions = by_field([each for each in design.questionnaire if each.name in page.ask])
    elif step.page == "comprehension":
        questions = {
            f"c{number}": Choice(text=each.text, options=each.options)
            for number, each in enumerate(design.comprehension)
        }
    return [[Prompt(field, q, escape(q.text), design.words) for field, q in questions.items()]]


def trial_prompts(study: Study, trial: ShownTrial, prefix: str = "") -> list[Prompt]:
    design = study.design
    return [
        Prompt(
            prefix + field,
            question,
            with_label(trial.question, trial.label)
            if field == design.preset.field
            else escape(question.text),
            design.words,
            study.labels,
            trial.sides,
            trial.marked.get(field, ""),
            trial.initial.get(field, ""),
        )
        for field, question in design.screens[trial.phase].questions.items()
    ]


def passes_comprehension(study: Study, values: Mapping[str, Any]) -> bool:
    questions = study.design.comprehension
    return all(values[f"c{number}"] == each.answer for number, each in enumerate(questions))


def verdicts(
    study: Study, trial: ShownTrial, values: Mapping[str, Any]
) -> list[tuple[Prompt, bool]]:
    """Each question of the trial that has a right answer, and whether it was given."""
    return [
        (prompt, prompt.question.accepts(prompt, accepted)(values[prompt.field]))
        for prompt in trial_prompts(study, trial)
        if (accepted := trial.accepted.get(prompt.field))
    ]

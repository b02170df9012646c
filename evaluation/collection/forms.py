"""The questions on each page of a sitting, and whether their answers are right."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from evaluation.collection.display import ShownTrial
from evaluation.collection.media import counted_plays
from evaluation.collection.sittings import Step
from evaluation.design.markup import with_label
from evaluation.design.questions.base import Posted, Prompt, Question, Unanswered
from evaluation.design.questions.choice import Choice
from evaluation.design.screens import by_field
from evaluation.models import Study


class AskedQuestion(NamedTuple):
    prompt: Prompt
    controls: Markup
    error: str


class StepForm:
    def __init__(self, posted: Posted | None, *, study: Study, step: Step) -> None:
        self.data = posted or Posted()
        self.prompts = prompts_of(study, step)
        self.values: dict[str, Any] = {}
        self.errors: dict[str, str] = {}
        for prompt in self.prompts if posted is not None else ():
            try:
                self.values[prompt.field] = prompt.question.read(prompt, self.data)
            except Unanswered as advice:
                self.errors[prompt.field] = str(advice)
        if step.page == "trial":
            self.values |= counted_plays(step.files, self.data)

    def questions(self) -> list[AskedQuestion]:
        return [
            AskedQuestion(
                each, each.question.render(each, self.data), self.errors.get(each.field, "")
            )
            for each in self.prompts
        ]


def prompts_of(study: Study, step: Step) -> list[Prompt]:
    design = study.design
    if step.page == "trial" and step.trial:
        return trial_prompts(study, step.trial)
    questions: dict[str, Question] = {}
    if page := step.questionnaire:
        questions = by_field([each for each in design.questionnaire if each.name in page.ask])
    elif step.page == "comprehension":
        questions = {
            f"c{number}": Choice(text=each.text, options=each.options)
            for number, each in enumerate(design.comprehension)
        }
    return [
        Prompt(field, each, escape(each.text), design.words) for field, each in questions.items()
    ]


def trial_prompts(study: Study, trial: ShownTrial) -> list[Prompt]:
    design = study.design
    return [
        Prompt(
            field,
            question,
            with_label(trial.question, trial.label)
            if field == design.preset.field
            else escape(question.text),
            design.words,
            study.labels,
            trial.sides,
            trial.marked.get(field, ""),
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

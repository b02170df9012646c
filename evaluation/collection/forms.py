"""The questions on each page of a sitting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms

from evaluation.collection.keys import number_keys
from evaluation.collection.markup import with_label
from evaluation.collection.sittings import Step
from evaluation.design.study import Question
from evaluation.models import Study

MAX_TEXT = 2000


@dataclass(frozen=True)
class Prompt:
    """One question. Without options, it asks for text."""

    name: str
    text: str
    options: Sequence[tuple[Any, str]] = ()
    ends: tuple[str, str] | None = None
    required: bool = True

    @property
    def keyed_options(self) -> list[tuple[str, str, str]]:
        """Each option's value, text and number key."""
        keys = number_keys(tuple(text for _, text in self.options))
        return [(str(v), text, key) for (v, text), key in zip(self.options, keys, strict=True)]


class StepForm(forms.Form):
    def __init__(self, data: Mapping[str, Any] | None, *, study: Study, step: Step) -> None:
        super().__init__(data)
        self.prompts = _prompts(study, step)
        words = study.design.words
        for prompt in self.prompts if self.is_bound else ():  # Only checking needs fields.
            self.fields[prompt.name] = _field(prompt, words)

    def questions(self) -> list[dict[str, Any]]:
        return [
            {
                "prompt": prompt,
                "given": self.data.get(prompt.name, ""),
                "options": prompt.keyed_options,
                "errors": self.errors.get(prompt.name, [])[:1],
            }
            for prompt in self.prompts
        ]


def passes_comprehension(study: Study, values: Mapping[str, Any]) -> bool:
    questions = study.design.comprehension
    return all(values[f"c{number}"] == each.answer for number, each in enumerate(questions))


def _field(prompt: Prompt, words: Mapping[str, str]) -> forms.Field:
    if not prompt.options:
        causes = ["required", "max_length", "null_characters_not_allowed"]
        errors = dict.fromkeys(causes, words["write_something"].replace("%", "%%"))
        return forms.CharField(
            max_length=2 * MAX_TEXT,  # Browsers count a line break as one, and send two.
            required=prompt.required,
            error_messages=errors,
        )
    return forms.TypedChoiceField(
        choices=list(prompt.options),
        coerce=lambda value: int(value) if prompt.ends else value,
        empty_value=None,
        required=prompt.required,
        error_messages={
            "required": words["choose_one"],
            "invalid_choice": words["choose_one"].replace("%", "%%"),
        },
    )


def _prompts(study: Study, step: Step) -> list[Prompt]:
    design, words, task = study.design, study.design.words, study.design.task_type
    if step.page == "comprehension":
        return [
            Prompt(f"c{number}", each.text, [(option, option) for option in each.options])
            for number, each in enumerate(design.comprehension)
        ]
    if step.page == "questionnaire":
        return [_extra(question) for question in design.questionnaire]
    if step.page != "trial" or not step.trial:
        return []
    ends = (words["least_confident"], words["most_confident"])
    return [
        Prompt(
            task.field,
            with_label(step.trial.words(design)["question"], step.trial.label),
            task.options(words, study.labels),
        ),
        Prompt("confidence", words["confidence"], _scale(5), ends),
        *(_extra(question) for question in design.questions),
    ]


def _extra(question: Question) -> Prompt:
    rating = question.kind == "rating"
    return Prompt(
        f"q_{question.name}",
        question.text,
        _scale(question.points) if rating else [(option, option) for option in question.options],
        (question.low, question.high) if rating else None,
        question.required,
    )


def _scale(points: int) -> list[tuple[int, str]]:
    return [(point, str(point)) for point in range(1, points + 1)]

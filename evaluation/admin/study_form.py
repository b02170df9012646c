"""The admin's form for a `Design`. Its fields, limits and help come from that class."""

from collections.abc import Iterable
from typing import Any

from django import forms
from pydantic import BaseModel

from evaluation.design.parsing import parse_design
from evaluation.design.presets import TASKS
from evaluation.design.questions.base import Question
from evaluation.design.study import FLAGS, Design, QuizQuestion
from evaluation.models import ExplanationSet, Study

# Each section's settings. The first two are open; the rest unfold.
SECTIONS = {
    "Task": ["task", "show_document", "foil_share", "ties"],
    "Size": ["conditions", "baseline", "raters", "block_size", "between"],
    "What participants read": ["word_title", "word_consent", "word_instructions", "word_debrief"],
    "Practice and quality": ["practice", "checks", "exclude_when", "min_seconds", "keep_out"],
    "Ethics and sensitive texts": [
        "sensitive",
        "ethics_approval",
        "content_warning",
        "support_contacts",
    ],
    "Analysis plan": ["main_outcome", "family", "equivalence_margin"],
    "More settings": ["lease_minutes", "seed", "skip_incomplete"],
}
LISTS: dict[str, type[BaseModel]] = {
    "questions": Question,
    "comprehension": QuizQuestion,
    "questionnaire": Question,
}
_PARAGRAPHS = {
    "consent": "Markdown. Add who you are, and what your ethics board requires.",
    "instructions": "Markdown. Leave empty for the task's own.",
    "debrief": "Markdown. Shown at the end.",
}
_OUTCOMES = {
    "conf": "Confidence",
    "time": "Time",
    "pred": "Yes answers (verification)",
    "correct": "Accuracy (simulation, decision)",
    "over_reliance": "Over-reliance (decision)",
    "under_reliance": "Under-reliance (decision)",
    "preference": "Preference (pairwise)",
}


class _Lines(forms.CharField):
    widget = forms.Textarea({"rows": 2})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


def _fields_of(model: type[BaseModel]) -> dict[str, forms.Field]:
    """A form field for each plain setting. An empty one means the default."""
    fields: dict[str, forms.Field] = {}
    for name, schema in model.model_json_schema()["properties"].items():
        schema = schema | schema.get("anyOf", [{}])[0]
        common = {
            "label": schema["title"][0] + schema["title"][1:].lower(),
            "help_text": schema.get("description", ""),
            "initial": schema.get("default"),
            "required": False,
        }
        limits = {"min_value": schema.get("minimum"), "max_value": schema.get("maximum")}
        match schema:
            case {"enum": choices}:
                fields[name] = forms.ChoiceField(choices=[(c, c) for c in choices], **common)
            case {"type": "boolean"}:
                fields[name] = forms.BooleanField(**common)
            case {"type": "integer"}:
                fields[name] = forms.IntegerField(**limits, **common)
            case {"type": "number"}:
                fields[name] = forms.FloatField(**limits, **common)
            case {"type": "string"}:
                fields[name] = forms.CharField(**common)
            case {"items": {"type": "string"}}:
                fields[name] = _Lines(**common)
    return fields


def _ticks(setting: str, choices: Iterable[tuple[Any, str]], coerce: Any = str) -> forms.Field:
    return forms.TypedMultipleChoiceField(
        label=Design.model_fields[setting].title,
        help_text=Design.model_fields[setting].description or "",
        choices=list(choices),
        coerce=coerce,
        required=setting == "conditions",
        widget=forms.CheckboxSelectMultiple,
    )


class StudyForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="For you. Participants never see it.")

    def __init__(self, data: Any, *, explanations: ExplanationSet, study: Study | None) -> None:
        conditions = [(each.name, each.title) for each in explanations.conditions.all()]
        design = (
            study.design
            if study
            else parse_design({"conditions": [name for name, _ in conditions]})
        )
        initial: dict[str, Any] = design.model_dump() | {"name": (study or explanations).name}
        initial |= {f"word_{key}": text for key, text in design.own_words.items()}
        initial.setdefault("word_consent", design.words["consent"])
        initial["sensitive"] = design.sensitive or explanations.sensitive
        # What merely follows from the task stays unset, so that it follows a change of task.
        usual = parse_design({"task": design.task})
        for setting in ("show_document", "main_outcome"):
            if initial[setting] == getattr(usual, setting):
                initial[setting] = ""
        super().__init__(data, initial=initial)

        earlier = Study.objects.filter(project=explanations.project, simulated=False)
        tasks = [(name, f"{task.title}. {task.description}") for name, task in TASKS.items()]
        self.fields |= _fields_of(Design) | {
            "task": forms.ChoiceField(choices=tasks, widget=forms.RadioSelect),
            "show_document": forms.TypedChoiceField(
                label="The document",
                choices=[
                    ("", "As usual: hidden in verification, shown in the other tasks"),
                    ("True", "Shown"),
                    ("False", "Hidden"),
                ],
                coerce=lambda choice: choice == "True",
                required=False,
            ),
            "conditions": _ticks("conditions", conditions),
            "baseline": forms.ChoiceField(
                choices=conditions, help_text=Design.model_fields["baseline"].description or ""
            ),
            "main_outcome": forms.ChoiceField(
                choices=[("", "As usual for the task"), *_OUTCOMES.items()], required=False
            ),
            "exclude_when": _ticks("exclude_when", FLAGS.items()),
            "keep_out": _ticks("keep_out", earlier.values_list("pk", "name"), int),
        }
        del self.fields["confidence"]
        for name in ("content_warning", "support_contacts"):
            self.fields[name].widget = forms.Textarea({"rows": 3})
        for key, default in design.default_words.items():
            self.fields[f"word_{key}"] = _wording_field(key, default)
        self.lists: dict[str, Any] = {
            name: forms.formset_factory(
                type("Entry", (forms.Form,), _fields_of(model)), extra=1, max_num=60
            )(data, prefix=name, initial=initial[name])
            for name, model in LISTS.items()
        }

    def is_valid(self) -> bool:
        return all([super().is_valid(), *(rows.is_valid() for rows in self.lists.values())])

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        placed = {"name"}.union(*SECTIONS.values())
        rest = [name for name in self.fields if name not in placed]
        return [
            (title, [self[name] for name in names if getattr(self.fields[name], "choices", True)])
            for title, names in (SECTIONS | {"Language and all other wording": rest}).items()
        ]

    def question_lists(self) -> list[tuple[str | None, Any]]:
        return [(Design.model_fields[name].title, rows) for name, rows in self.lists.items()]

    def settings(self) -> dict[str, Any]:
        values = {name: None if value == "" else value for name, value in self.cleaned_data.items()}
        words = {name: values.pop(name) for name in self.fields if name.startswith("word_")}
        values["wording"] = {
            name.removeprefix("word_"): text.replace("\r\n", "\n")
            for name, text in words.items()
            if text
        }
        for name, rows in self.lists.items():
            values[name] = [
                {key: value for key, value in row.items() if value is not None}
                for row in rows.cleaned_data
                if row.get("text") or row.get("name")
            ]
        return values


def _wording_field(key: str, default: str) -> forms.Field:
    of_the_task = any(key in task.wording for task in TASKS.values())
    attributes = {"placeholder": "The task's own" if of_the_task else default, "dir": "auto"}
    return forms.CharField(
        label=key.replace("_", " ").capitalize(),
        required=False,
        help_text=_PARAGRAPHS.get(key, ""),
        widget=(
            forms.Textarea({"rows": 6 if key == "consent" else 2, **attributes})
            if key in _PARAGRAPHS or len(default) > 50
            else forms.TextInput(attributes)
        ),
    )

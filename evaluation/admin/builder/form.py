"""The form of a whole study: a design, with what its stimuli and its project let it choose from."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from analysis.stimuli import HIDDEN_COLUMNS, REAL
from evaluation.admin.builder.controls import (
    YES_OR_NO,
    Choices,
    Control,
    in_words,
    menu,
    text_box,
    ticks,
    yes_or_no,
)
from evaluation.admin.builder.estimates import offered_size
from evaluation.admin.builder.rows import SettingsForm, Values, variant_choices
from evaluation.design.budget import USUAL_WAVES
from evaluation.design.flags import RULE_FLAGS
from evaluation.design.outcomes import design_outcomes
from evaluation.design.parsing import parse_design
from evaluation.design.presets import TASKS
from evaluation.design.screens import OTHERS
from evaluation.design.study import Design
from evaluation.design.wording import DEFAULT_WORDING, OWN_SCREEN_WORDING
from evaluation.errors import Refused
from evaluation.models import ExplanationSet, Study, Trial
from evaluation.studies.fitting import fitted_design

# Settings that are a table of texts or lists. The form has a field for each entry, whose name is
# this prefix and the entry's key. A condition goes by its number, which is safe in a field's name.
_TABLES = {"wording": "word_", "hide": "hide-", "condition_instructions": "condition_instructions-"}
_WORDS = {
    "title": ("Title", "At the top of the first page."),
    "question": ("The task's own question", ""),
    "consent": ("Consent", "Markdown. Add who you are, and what your ethics board requires."),
    "instructions": ("Instructions", "Markdown. {questions} lists the questions."),
    "debrief": ("Debrief", "Markdown. Shown at the end."),
}
_DOCUMENT = {"": "As usual for the task", "True": "Shown", "False": "Hidden"}


def usual_values(stimuli: ExplanationSet, task: str | None = None) -> Values:
    try:
        return fitted_design({"task": task}, stimuli).model_dump()
    except Refused:
        # No column is plainly the one to show, so the form starts with an empty part.
        settings = {"task": task, "show": [{"column": "output"}]}
        return fitted_design(settings, stimuli).model_dump() | {"show": [{}]}


def starting_values(study: Study) -> Values:
    """What merely follows from the rest stays unset, so that it follows a change too."""
    stimuli = study.explanations
    if study.pk:
        values = study.design.model_dump()
        follows = study.design.changed(main_outcome="").main_outcome == values["main_outcome"]
    else:
        values, follows = usual_values(stimuli) | {"sensitive": stimuli.sensitive}, True
    if follows:
        del values["main_outcome"]
    if values["show_document"] == TASKS[values["task"]].shows_document:
        del values["show_document"]
    numbers = {each.name: number for number, each in enumerate(stimuli.compared_conditions)}
    for table, prefix in _TABLES.items():
        keys = {} if table == "wording" else numbers
        values |= {f"{prefix}{keys.get(k, k)}": each for k, each in values.pop(table, {}).items()}
    return values | {"name": study.name or stimuli.name}


def choices_of(study: Study) -> dict[str, Choices]:
    stimuli = study.explanations
    columns = {c: c for c in stimuli.columns if c.partition("_")[0] not in HIDDEN_COLUMNS}
    conditions = dict(stimuli.compared_conditions.values_list("name", "title"))
    roles = stimuli.items.exclude(role__in=[REAL, Trial.Role.CHECK]).order_by("role")
    earlier = Study.objects.filter(project=study.project, simulated=False).exclude(pk=study.pk)
    return variant_choices() | {
        "conditions": conditions,
        "baseline": conditions,
        "column": columns,
        "of": {"": "None"} | columns,
        "alt": {"": "None"} | columns,
        "hide": columns,
        "items": {"": "The person's own block", OTHERS: "Items from outside their block"}
        | {r: f"Rows with the role {r}" for r in roles.values_list("role", flat=True).distinct()},
        "exclude_when": RULE_FLAGS,
        "keep_out": dict(earlier.values_list("pk", "name")),
    }


class StudyForm(SettingsForm):
    def __init__(self, stimuli: ExplanationSet, values: Values, choices: dict[str, Choices]):
        super().__init__(Design, values, choices)
        self.stimuli, self.preset = stimuli, TASKS[values["task"]]
        self._conditions = list(choices["conditions"])
        self.has_own_screen = bool(
            stimuli.is_table or self.preset.needs_own_screen or self.lists["show"].filled
        )
        for table in _TABLES:
            del self.controls[table], self.fields[table]
        tasks = [
            (name, f"{task.title}. {task.description}")
            for name, task in TASKS.items()
            if task is self.preset or not task.needs_labels or "label" in stimuli.columns
        ]
        self.offer("task", Control(forms.RadioSelect(choices=tasks)), "What raters do")
        usually = {"": f"As usual ({'no' if self.has_own_screen else 'yes'})"}
        self.offer(
            "confidence", yes_or_no(YES_OR_NO | usually), str(self.fields["confidence"].label)
        )
        self.offer("name", text_box(values.get("name")), "Name", "Raters never see it.")
        self.offer("show_document", yes_or_no(_DOCUMENT), "The document")
        outcomes = menu(self._outcomes(), values.get("main_outcome"))
        self.offer("main_outcome", outcomes, "Main outcome", "Power is worked out for this one.")
        if values.get("answer_budget"):
            self.fields["waves"].widget.attrs["placeholder"] = str(USUAL_WAVES)
            self.fields["waves"].help_text = "Each spends an equal share of the budget. All run."
        # The view imports this file, so it has no control that reads it.
        self.fields["pairs"] = forms.FileField(
            label="Your own list of pairs",
            help_text="A table of item, first and second. Without one, every pair is compared.",
            required=False,
        )
        self._offer_conditions(choices)
        for key, default in self._default_words.items():
            label, advice = _WORDS.get(key, (in_words(key), ""))
            rows = 4 if "Markdown" in advice else 2 if len(default) > 60 else 1
            box = text_box(values.get(f"word_{key}"), rows=rows, example=default)
            if key == "consent":  # People add to this one, rather than write their own.
                box = text_box(None, rows=9, default=default)
            self.offer(f"word_{key}", box, label, advice)

    def _offer_conditions(self, choices: dict[str, Choices]) -> None:
        tables = [*self.values.get("phases", []), self.values]
        shown = {part.get("column") for table in tables for part in table.get("show", [])}
        if not self.values.get("show"):
            shown |= {"document", "explanation", "label", "input", "output"}
        columns = {column: column for column in choices["hide"] if column in shown}
        for number, title in enumerate(choices["conditions"].values()):
            key = _TABLES["hide"] + str(number)
            self.offer(key, ticks(columns, self.values.get(key)), f"{title} leaves out")
            key = _TABLES["condition_instructions"] + str(number)
            self.offer(key, text_box(None, rows=2), f"Further instructions for {title}")

    @cached_property
    def _default_words(self) -> dict[str, str]:
        """They depend on these two settings alone, so the rest need not be valid yet."""
        show: list[Any] = [{}] * self.has_own_screen
        return Design.model_construct(task=self.values["task"], show=show).default_words

    def _outcomes(self) -> Choices:
        settings = self.design_settings() | {"main_outcome": None}
        with suppress(Refused):
            design = parse_design(settings)
            named = {each.name: each.title for each in design_outcomes(design, every=True)}
            return {"": f"As usual ({named[design.main_outcome]})"} | named
        return {"": "As usual"}

    def read(self, data: QueryDict) -> Values:
        values = super().read(data)
        if values.get("task") not in TASKS:
            values["task"] = self.values["task"]
        values |= offered_size(data.get("do", ""))
        consent = values.get("word_consent")
        usual_consents = (DEFAULT_WORDING["consent"], OWN_SCREEN_WORDING["consent"])
        if consent in usual_consents and consent != self.values.get("word_consent"):
            del values["word_consent"]
        if (before := data.get("drawn_task", "")) in TASKS and before != values["task"]:
            return self._for_another_task(values, before)
        return values

    def _for_another_task(self, values: Values, before: str) -> Values:
        """Parts and questions that were only the earlier task's defaults become this one's."""
        was, now = (usual_values(self.stimuli, task) for task in (before, values["task"]))
        for name in ("show", "questions"):
            if values.get(name, []) == was.get(name, []):
                values[name] = now.get(name, [])
        dropped = {"main_outcome", *_foreign_settings(values["task"])}
        return {name: value for name, value in values.items() if name not in dropped}

    def design_settings(self) -> Values:
        """Every setting of a design, with None for its default."""
        values = self.settings()
        settings: Values = {name: values.get(name) for name in Design.model_fields}
        for table, prefix in _TABLES.items():
            entries = {k.removeprefix(prefix): v for k, v in values.items() if k.startswith(prefix)}
            if table != "wording":
                entries = {self._conditions[int(k)]: v for k, v in entries.items() if v != []}
            settings[table] = entries
        return settings

    def is_idle(self, name: str) -> bool:
        """Whether a field has no bearing on the study as it stands, and holds nothing."""
        if name in ("raters", "futility") and self.values.get("answer_budget"):
            return name not in self.errors
        if name == "futility":
            return self.values.get(name) is not False and (self.values.get("waves") or 1) == 1
        if self.values.get(name) or name in self.errors:
            return False
        if name.startswith(_TABLES["condition_instructions"]):
            return not self.values.get("between")
        return name in _foreign_settings(self.values["task"]) or {
            "show_document": self.has_own_screen,
            "word_question": not self.preset.field,
            "keep_out": not getattr(self.fields["keep_out"].widget, "choices", None),
        }.get(name, False)


def _foreign_settings(task: str) -> list[str]:
    """Those that only other tasks have."""
    preset = TASKS[task]
    applies = {
        "foil_share": preset.takes_foils,
        "ties": preset.sides != 1,
        "pairs": preset.sides == 2,
        "answer_budget": preset.sides == 2,
        "at_once": preset.sides is None,
    }
    return [name for name in applies if not applies[name]]

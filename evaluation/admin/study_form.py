from typing import Any

from django import forms

from evaluation.models import ExplanationSet, Study
from evaluation.studies.drafts import SETTINGS
from evaluation.studies.wording import DEFAULT_WORDING


def _paragraphs(help_text: str = "") -> forms.CharField:
    return forms.CharField(
        max_length=20_000, widget=forms.Textarea({"rows": 5}), help_text=help_text
    )


class StudyForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="For you. Participants never see it.")

    def __init__(self, data: Any, *, explanations: ExplanationSet, study: Study | None) -> None:
        conditions = explanations.conditions.all()
        initial = {"name": explanations.name, "conditions": conditions, **DEFAULT_WORDING}
        if study:
            initial = {
                **study.wording,
                **{name: getattr(study, name) for name in ("name", "baseline", *SETTINGS)},
                "conditions": study.conditions.all(),
            }
        super().__init__(data, initial=initial)
        self.fields |= {
            "conditions": forms.ModelMultipleChoiceField(
                conditions, widget=forms.CheckboxSelectMultiple
            ),
            "baseline": forms.ModelChoiceField(
                conditions, empty_label=None, help_text="The others are tested against this one."
            ),
            **forms.fields_for_model(Study, SETTINGS),
            "title": forms.CharField(max_length=200, help_text="What participants see at the top."),
            "consent": _paragraphs("Add who you are, and what your ethics board requires."),
            "instructions": _paragraphs(),
        }

    def design(self) -> dict[str, Any]:
        values = dict(self.cleaned_data)
        wording = {name: values.pop(name) for name in DEFAULT_WORDING if name in values}
        return values | {"conditions": list(values["conditions"]), "wording": wording}

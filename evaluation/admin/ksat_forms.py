import re
from pathlib import Path
from typing import Any

from django import forms

from evaluation.admin.training import SampleForm
from evaluation.ksat.explanations import attn_trainings
from evaluation.models.ksat import KsatRun
from modeling.catalog import DEVICES
from modeling.ksat.scheme import MOST_BYTES, SHIPPED, Scheme, load_scheme, parse_scheme
from modeling.ksat.settings import (
    ANNOTATORS,
    ANY_ENCODER,
    MOST_EPOCHS,
    MOST_FOLDS,
    QUICK_MODELS,
    TITLES,
    Settings,
)

_HUB_NAME = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)


def _check_hub_name(name: str) -> None:
    # transformers takes "owner/model" for a folder too, where one of that name exists.
    if not _HUB_NAME.fullmatch(name) or Path(name).exists():
        raise forms.ValidationError(
            "Give a Hugging Face name, such as FacebookAI/roberta-base. "
            "Only an administrator can choose a folder on the server."
        )


def _shipped_schemes() -> list[tuple[str, str]]:
    schemes = {name: parse_scheme(path.read_bytes()) for name, path in SHIPPED.items()}
    return [
        (name, scheme.name + (". Marks the corpus as sensitive, for good." * scheme.sensitive))
        for name, scheme in schemes.items()
    ]


class RunForm(forms.Form):
    MAIN = ("scheme", "file", "split", "group", "folds")
    RIVALS = ("models", "other_encoder")

    scheme = forms.ChoiceField(
        choices=lambda: [*_shipped_schemes(), ("own", "My own file")], widget=forms.RadioSelect
    )
    file = forms.FileField(label="Your scheme's TOML file", required=False)
    split = forms.ChoiceField(
        label="Split column", required=False, help_text="Says train, dev or test. Replaces folds."
    )
    group = forms.ChoiceField(
        label="Group column",
        required=False,
        help_text="Rows with the same value, such as an author, stay in one fold.",
    )
    folds = forms.IntegerField(initial=Settings.folds, min_value=2, max_value=MOST_FOLDS)
    models = forms.MultipleChoiceField(
        label="Compare it with",
        choices=[(name, title) for name, title in TITLES.items() if name != "ksat"],
        initial=QUICK_MODELS,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Without a GPU, RoBERTa and XLNet can take hours.",
    )
    other_encoder = forms.CharField(
        label="Another encoder to fine-tune", required=False, help_text="A Hugging Face name."
    )
    annotator = forms.ChoiceField(
        label="Find concepts",
        choices=ANNOTATORS.items(),
        initial=Settings.annotator,
        required=False,
        widget=forms.RadioSelect,
    )
    encoder = forms.CharField(
        label="KSAT's encoder", required=False, help_text="all-MiniLM-L6-v2, unless you name one."
    )
    fine_tune = forms.BooleanField(
        label="Fine-tune it first", required=False, help_text="Slower, and often more accurate."
    )
    tuning_epochs = forms.IntegerField(
        initial=Settings.tuning_epochs, min_value=1, max_value=MOST_EPOCHS
    )
    epsilon = forms.FloatField(label="ε of the KG bias", initial=Settings.epsilon)
    bias_weight = forms.FloatField(label="Weight of its penalty", initial=Settings.bias_weight)
    device = forms.ChoiceField(choices=[(name, name) for name in DEVICES], initial="auto")
    seed = forms.IntegerField(initial=0, min_value=0)

    def __init__(
        self, data: Any, files: Any, *, columns: list[str], split: str, folders: bool = False
    ) -> None:
        """With `folders`, an encoder may also be a path on the server."""
        super().__init__(data, files, initial={"split": split})
        choices = [("", "None"), *((column, column) for column in columns)]
        for name in ("split", "group"):
            self.fields[name].choices = choices  # type: ignore[attr-defined]
        if not folders:
            for name in ("encoder", "other_encoder"):
                self.fields[name].validators.append(_check_hub_name)

    def clean_annotator(self) -> str:
        return self.cleaned_data["annotator"] or Settings.annotator

    def clean(self) -> None:
        own, file = self.cleaned_data.get("scheme") == "own", self.cleaned_data.get("file")
        if own and not file and "file" not in self.errors:
            self.add_error("file", "Choose your scheme's file.")
        elif file and not own:
            self.add_error("file", "To use a file, choose “My own file”, and attach it again.")

    def arguments(self) -> dict[str, Any]:
        """For `start_run`. A faulty scheme or setting raises its refusal."""
        data = dict(self.cleaned_data)
        scheme = self._scheme(data.pop("scheme"), data.pop("file"))
        columns = {name: data.pop(name) for name in ("split", "group")}
        other = data.pop("other_encoder")
        data["models"] = ["ksat", *data["models"], *([ANY_ENCODER + other] if other else [])]
        return {"scheme": scheme, "settings": Settings(**data), **columns}

    @staticmethod
    def _scheme(name: str, file: Any) -> Scheme:
        if file:
            return parse_scheme(file.read(MOST_BYTES + 1), file.name)
        return load_scheme(SHIPPED[name])


class ItemsForm(SampleForm):
    field_order = ["training"]

    training: forms.Field = forms.ModelChoiceField(None, label="ATTN from", empty_label=None)

    def __init__(self, data: Any, *, run: KsatRun) -> None:
        super().__init__(data)
        del self.fields["wording"], self.fields["controls"]
        self.fields["training"].queryset = attn_trainings(run)  # type: ignore[attr-defined]

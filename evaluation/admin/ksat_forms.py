from typing import Any

from django import forms

from evaluation.admin.corpus_forms import SplitForm, check_hub_name
from evaluation.admin.training import SampleForm
from evaluation.models import Corpus
from evaluation.models.ksat import KsatRun
from evaluation.training.ksat.explanations import attn_trainings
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


def _scheme_choices() -> list[tuple[str, str]]:
    schemes = {name: parse_scheme(path.read_bytes()) for name, path in SHIPPED.items()}
    shipped = [
        (name, scheme.name + ", for sensitive texts" * scheme.sensitive)
        for name, scheme in sorted(schemes.items(), key=lambda entry: entry[1].sensitive)
    ]
    return [("own", "My own file"), *shipped]


class RunForm(SplitForm):
    MAIN = ("scheme", "file", "mark_sensitive", "split", "group", "folds")
    field_order = list(MAIN)
    RIVALS = ("models", "other_encoder")

    scheme = forms.ChoiceField(choices=_scheme_choices, initial="own", widget=forms.RadioSelect)
    file = forms.FileField(label="Your scheme's TOML file", required=False)
    mark_sensitive = forms.BooleanField(
        label="Mark this corpus as sensitive, if the scheme says so",
        required=False,
        help_text="Studies on it will then need an ethics approval, a content warning and support "
        "contacts. This cannot be undone.",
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

    def __init__(self, data: Any, files: Any, *, corpus: Corpus, folders: bool = False) -> None:
        """With `folders`, an encoder may also be a path on the server."""
        super().__init__(data, files, corpus=corpus)
        if corpus.sensitive:
            del self.fields["mark_sensitive"]
        if not folders:
            for name in ("encoder", "other_encoder"):
                self.fields[name].validators.append(check_hub_name)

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
        del data["split"], data["group"]
        chosen = self.columns() | {"may_mark_sensitive": data.pop("mark_sensitive", False)}
        other = data.pop("other_encoder")
        data["models"] = ["ksat", *data["models"], *([ANY_ENCODER + other] if other else [])]
        return {"scheme": scheme, "settings": Settings(**data), **chosen}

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
        del self.fields["wording"], self.fields["controls"], self.fields["any_items"]
        self.fields["training"].queryset = attn_trainings(run)  # type: ignore[attr-defined]

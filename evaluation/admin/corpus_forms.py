"""Fields that every form about a corpus's models shares."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from django import forms

from evaluation.corpora.frames import choose_columns, uploaded_table
from evaluation.models import Corpus
from modeling.splits import check_splittable

_HUB_NAME = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)


def check_hub_name(name: str) -> None:
    """For everyone but administrators, who may also name a folder on the server."""
    # transformers takes "owner/model" for a folder too, where one of that name exists.
    if not _HUB_NAME.fullmatch(name) or Path(name).exists():
        raise forms.ValidationError(
            "Give a Hugging Face name, such as FacebookAI/roberta-base. "
            "Only an administrator can choose a folder on the server."
        )


class SplitForm(forms.Form):
    """Starts from the corpus's own split and group columns."""

    split = forms.ChoiceField(
        label="Split column", required=False, help_text="Says train, dev or test. Replaces folds."
    )
    group = forms.ChoiceField(
        label="Group column",
        required=False,
        help_text="Rows with the same value, such as an author, stay in one fold.",
    )
    check_columns: Callable[[pd.DataFrame], object] = staticmethod(check_splittable)

    def __init__(self, data: Any, files: Any = None, *, corpus: Corpus) -> None:
        table = uploaded_table(corpus)
        own = choose_columns(table, corpus.text_column, corpus.label_column, self.check_columns)
        super().__init__(data, files, initial=own.names)
        self.corpus, self.warnings = corpus, own.warnings
        taken = {table.column(name) for name in (corpus.text_column, corpus.label_column) if name}
        others = [(name, name) for name in table.frame.columns if name not in taken]
        for name in own.names:
            self.fields[name].choices = [("", "None"), *others]  # type: ignore[attr-defined]
            if not others:
                self.fields[name].widget = forms.HiddenInput()

    def columns(self) -> dict[str, str]:
        """A request that says nothing of them gets the corpus's own."""
        given = self.initial.keys() & self.data.keys()
        return {name: (self.cleaned_data if given else self.initial)[name] for name in self.initial}

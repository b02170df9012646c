"""A stored corpus as the models take it, with the columns that say how to split it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, BinaryIO, cast

import pandas as pd

from analysis.corpus import one_spelling_each
from analysis.tables import Table, read_table
from evaluation.models import Corpus
from modeling.errors import ModelingError
from modeling.splits import check_splittable

_ROLES = ("split", "group")


@dataclass(frozen=True)
class ChosenColumns:
    names: dict[str, Any]  # the `split` and the `group` column, each empty if there is none
    warnings: list[str]


def uploaded_table(corpus: Corpus) -> Table:
    with corpus.file.open("rb") as file:
        return read_table(cast(BinaryIO, file), name=corpus.filename)


def corpus_columns(corpus: Corpus) -> dict[str, list[str]]:
    rows = list(corpus.documents.order_by("number").values_list("text", "label"))
    return {"text": [text for text, _ in rows], "label": [label for _, label in rows]}


def corpus_frame(corpus: Corpus, split: str, group: str) -> pd.DataFrame:
    frame = pd.DataFrame(corpus_columns(corpus))
    return with_columns(frame, uploaded_table(corpus), split, group) if split or group else frame


def with_columns(frame: pd.DataFrame, table: Table, split: str, group: str) -> pd.DataFrame:
    """A corpus, with those columns of its file that say how to split it."""
    chosen = {role: name for role, name in (("split", split), ("group", group)) if name}
    return frame.assign(
        **{role: table.frame[table.column(name)].to_numpy() for role, name in chosen.items()}
    )


def choose_columns(
    table: Table,
    text: str,
    label: str,
    check: Callable[[pd.DataFrame], object] = check_splittable,
    *,
    split: str | None = None,
    group: str | None = None,
) -> ChosenColumns:
    """Those asked for, or else the file's columns of these very names.

    Asking for a group asks for folds. A column that nobody asked for and that fails `check` is
    left out with a warning, since its name may mean something else.
    """
    asked = {"split": "" if split is None and group else split, "group": group}
    names, warnings = {role: name or "" for role, name in asked.items()}, []
    taken = {role: table.column(name) for role, name in (("text", text), ("label", label)) if name}
    for role in _ROLES:
        if asked[role] is None and table.has(role) and table.column(role) not in taken.values():
            tried = names | {role: table.column(role)}
            frame = pd.DataFrame({own: table.frame[name].to_numpy() for own, name in taken.items()})
            if label:
                frame["label"] = one_spelling_each(frame["label"])
            try:
                check(with_columns(frame, table, **tried))
                names = tried
            except ModelingError as error:
                warnings.append(f"The column “{tried[role]}” is not used as the {role}. {error}")
    return ChosenColumns(names, warnings)


def own_columns(corpus: Corpus) -> ChosenColumns:
    return choose_columns(uploaded_table(corpus), corpus.text_column, corpus.label_column)


def column_fields(corpus: Corpus, split: str, group: str) -> dict[str, str]:
    """Spelled as in the corpus's file, so that two records' columns can be compared."""
    fields = {"split_column": split, "group_column": group}
    if not (split or group):
        return fields
    table = uploaded_table(corpus)
    return {field: name and table.column(name) for field, name in fields.items()}

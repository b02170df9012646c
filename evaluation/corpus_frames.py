"""A stored corpus as the models take it, with the columns that say how to split it."""

from typing import BinaryIO, cast

import pandas as pd

from analysis.tables import Table, read_table
from evaluation.models import Corpus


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


def own_split(table: Table) -> str:
    return table.column("split") if table.has("split") else ""


def column_fields(corpus: Corpus, split: str, group: str) -> dict[str, str]:
    """Spelled as in the corpus's file, so that two records' columns can be compared."""
    fields = {"split_column": split, "group_column": group}
    if not (split or group):
        return fields
    table = uploaded_table(corpus)
    return {field: name and table.column(name) for field, name in fields.items()}

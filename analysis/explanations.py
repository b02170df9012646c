"""Anyone's explanations as a table: reading one, and writing one from (token, weight) pairs."""

import json
import math
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from analysis._explanation_forms import explanation_content, typed_keywords
from analysis._item_rows import MAX_NAME, ItemRows, column_key
from analysis.errors import InputError
from analysis.tables import Table, read_table

_REQUIRED = ("item", "condition", "label", "explanation")
_OF_THE_ITEM = ("document", "true_label")
_OPTIONAL = (*_OF_THE_ITEM, "probability")
_MAX_TEXT = 100_000


def write_explanations(path: str | Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write a JSON Lines file that a study can import.

    Each row has `item`, `condition`, `label` and `explanation`, and may have `document`,
    `true_label` and `probability`. An explanation is text, keywords, (token, weight) pairs, or
    (start, end, weight) offsets.
    """
    lines = []
    for row in rows:
        explanation = row["explanation"]
        if isinstance(explanation, Mapping):
            explanation = explanation.items()
        if not isinstance(explanation, str):
            explanation = list(map(_entry, explanation))
        record = {**row, "explanation": explanation}
        lines.append(json.dumps(record, ensure_ascii=False, default=lambda value: value.item()))
    Path(path).write_text("\n".join(lines) + "\n", encoding="utf-8")


def _entry(entry: Any) -> object:
    if isinstance(entry, str | Mapping):
        return entry
    *place, weight = entry
    return [*map(str if len(place) == 1 else int, place), float(weight)]


def read_explanations(
    source: str | Path | BinaryIO,
    *,
    name: str | None = None,
    items: Mapping[str, Mapping[str, str]] | None = None,
    labels: Collection[str] = (),
) -> pd.DataFrame:
    """One row for each explanation, with its `content` ready to show.

    A table that joins a set must agree with that set's `labels`, and with its `items`, each of
    which has a `document` and a `true_label`. The result's `attrs["ignored"]` lists the columns
    that were not used.
    """
    table = read_table(source, name=name, expect=_REQUIRED)
    headers = _headers(table)
    frame = pd.DataFrame({name: table.frame[header] for name, header in headers.items()})
    frame = frame.reindex(columns=[*_REQUIRED, *_OPTIONAL], fill_value="")
    reader = _Reader(table.name, frame)
    reader.check_names(required=["item", "condition", "label"], labels=labels)
    reader.check_length("probability", MAX_NAME)
    reader.check_length("document", _MAX_TEXT)
    reader.check_length("explanation", 10 * _MAX_TEXT)  # Weights take room.
    for column in _OF_THE_ITEM:
        reader.spread_over_item(column)
    if items is not None:
        reader.join(items)
    reader.check_cells()
    probabilities = {row: reader.probability(row, t) for row, t in frame["probability"].items()}
    result = frame.drop(columns="explanation").assign(
        probability=pd.Series(probabilities, dtype=float),
        content=reader.contents(table.written),
    )
    result.attrs["ignored"] = [header for header in table.frame if header not in headers.values()]
    return result


def _headers(table: Table) -> dict[str, str]:
    """Each of our columns that the table has, and its header there."""
    present = {column_key(header): header for header in table.frame.columns}
    if "text" in present:  # What a corpus calls it.
        present.setdefault("document", present["text"])
    if lacking := [name for name in _REQUIRED if name not in present]:
        raise InputError(
            f"{table.name} has no column {lacking[0]!r}; it has {', '.join(table.frame.columns)}. "
            f"Name its columns {', '.join(_REQUIRED)}."
        )
    return {name: present[name] for name in (*_REQUIRED, *_OPTIONAL) if name in present}


class _Reader(ItemRows):
    def join(self, items: Mapping[str, Mapping[str, str]]) -> None:
        frame = self._frame
        self.refuse(
            ~frame["item"].isin(list(items)),
            "item {item} is not in this set. Download the set's table to see its items.",
        )
        for column in _OF_THE_ITEM:
            given, own = frame[column], frame["item"].map({k: v[column] for k, v in items.items()})
            # Cells are trimmed, so a document that merely went out and came back is the same.
            same = own.str.replace("\r\n", "\n").str.strip()
            self.refuse(
                (given != "") & (own != "") & (given != same),
                f"item {{item}} has another {column} in this set. Correct it, or leave it empty.",
            )
            frame[column] = given.where(given != "", own)

    def check_cells(self) -> None:
        frame = self._frame
        self.refuse(
            frame.duplicated(["item", "condition"]),
            "item {item} already has an explanation under {condition}. Keep one of the two.",
        )
        blank = frame["explanation"] == ""
        self.refuse(
            blank & ~blank.groupby(frame["condition"]).transform("all"),
            "the explanation is empty. Fill it in, or remove the row. Only a control condition, "
            "with no explanation on any row, may leave it empty.",
        )

    def probability(self, row: object, text: str) -> float | None:
        if not text:
            return None
        try:
            value = float(text.replace(",", ".").removesuffix("%")) / (100 if "%" in text else 1)
        except ValueError:
            value = math.nan
        if not 0 <= value <= 1:
            raise self.problem(row, f"the probability {text!r} is not a number from 0 to 1.")
        return value

    def contents(self, written: Mapping[str, str]) -> pd.Series:
        frame, contents = self._frame, {}
        for row, explanation, document in frame[["explanation", "document"]].itertuples():
            try:
                contents[row] = explanation_content(
                    explanation, document, written.get(document, "")
                )
            except InputError as error:
                raise self.problem(row, str(error)) from None
        for _, texts in frame["explanation"].groupby(frame["condition"]):
            all_text = all("text" in contents[row] for row in texts.index)
            if all_text and (lists := typed_keywords(list(texts))):
                contents |= {r: {"keywords": k} for r, k in zip(texts.index, lists, strict=True)}
        return pd.Series(contents)

"""Anyone's explanations as a table: reading one, and writing one from (token, weight) pairs."""

import json
import math
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from analysis._explanation_forms import explanation_content, typed_keywords
from analysis._wording import quoted
from analysis.errors import InputError
from analysis.tables import Table, read_table

_REQUIRED = ("item", "condition", "label", "explanation")
_OF_THE_ITEM = ("document", "true_label")
_OPTIONAL = (*_OF_THE_ITEM, "probability")
_MAX_NAME = 200
_MAX_TEXT = 100_000
_MAX_ITEMS = 10_000
_MAX_CONDITIONS = 50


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
    reader.check_names(labels)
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
    present = {re.sub(r"[\s_-]+", "_", header.casefold()): header for header in table.frame.columns}
    if "text" in present:  # What a corpus calls it.
        present.setdefault("document", present["text"])
    if lacking := [name for name in _REQUIRED if name not in present]:
        raise InputError(
            f"{table.name} has no column {lacking[0]!r}; it has {', '.join(table.frame.columns)}. "
            f"Name its columns {', '.join(_REQUIRED)}."
        )
    return {name: present[name] for name in (*_REQUIRED, *_OPTIONAL) if name in present}


def _without_punctuation(name: str) -> str:
    """Signs that can tell names apart stay, as in C++, -1 and .5."""
    bare = re.sub(r"""^["'“‘]+|[.,;:!?。"'”’]+$""", "", name.casefold())
    return " ".join(bare.split()) or name


class _Reader:
    def __init__(self, name: str, frame: pd.DataFrame) -> None:
        self._name, self._frame = name, frame

    def _problem(self, row: object, cause: str) -> InputError:
        return InputError(f"{self._name}, row {row}: {cause}")

    def _refuse(self, rows: pd.Series, cause: str) -> None:
        if rows.any():
            first = self._frame[rows].iloc[0]
            raise self._problem(first.name, cause.format_map(dict(first)))

    def check_names(self, labels: Collection[str]) -> None:
        frame = self._frame
        for column in ("item", "condition", "label"):
            self._refuse(frame[column] == "", f"the {column} is empty. Fill it in.")
        for column in (*_REQUIRED, *_OPTIONAL):
            limit = _MAX_TEXT if column in ("document", "explanation") else _MAX_NAME
            limit *= 10 if column == "explanation" else 1  # Weights take room.
            self._refuse(
                frame[column].str.len() > limit, f"the {column} is over {limit:,} characters."
            )
        # A column with gaps leaves pandas as 1.0, and a Mac may spell é in two parts.
        for column in ("item", "condition", "label", "true_label"):
            composed = frame[column].str.normalize("NFC")
            frame[column] = composed.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)
        self._spell_one_way(["condition"], ())
        self._spell_one_way(["label", "true_label"], labels)
        for column, limit in (("item", _MAX_ITEMS), ("condition", _MAX_CONDITIONS)):
            if (count := frame[column].nunique()) > limit:
                raise InputError(f"{self._name} has {count:,} {column}s; the limit is {limit:,}.")

    def _spell_one_way(self, columns: list[str], known: Collection[str]) -> None:
        """Case is settled by the known or commonest spelling. A stray full stop may be meant."""
        frame = self._frame
        counts = pd.concat([frame[column] for column in columns]).value_counts()
        usual: dict[str, str] = {}
        for text in map(str, [*known, *counts.index]):
            usual.setdefault(text.casefold(), text)
        first: dict[str, str] = {}
        for text in known:
            first.setdefault(_without_punctuation(text), text)
        for column in columns:
            frame[column] = frame[column].str.casefold().map(usual)
            for row, text in frame[column].drop_duplicates().items():
                other = first.setdefault(_without_punctuation(text), text)
                if other != text and text not in known:
                    raise self._problem(
                        row,
                        f"the {column} {quoted(text)} differs from {quoted(other)} only in "
                        "punctuation or spacing. Spell it one way, or give the two clearly "
                        "different names.",
                    )

    def join(self, items: Mapping[str, Mapping[str, str]]) -> None:
        frame = self._frame
        self._refuse(
            ~frame["item"].isin(list(items)),
            "item {item} is not in this set. Download the set's table to see its items.",
        )
        for column in _OF_THE_ITEM:
            given, own = frame[column], frame["item"].map({k: v[column] for k, v in items.items()})
            # Cells are trimmed, so a document that merely went out and came back is the same.
            same = own.str.replace("\r\n", "\n").str.strip()
            self._refuse(
                (given != "") & (own != "") & (given != same),
                f"item {{item}} has another {column} in this set. Correct it, or leave it empty.",
            )
            frame[column] = given.where(given != "", own)

    def spread_over_item(self, column: str) -> None:
        """It may be given on just one of an item's rows, but not differently on two."""
        frame = self._frame
        given = frame[column].where(frame[column] != "")
        first = given.groupby(frame["item"]).transform("first")
        self._refuse(
            given.notna() & (given != first),
            f"item {{item}} has another {column} on an earlier row. Give each item one.",
        )
        frame[column] = first.fillna("")

    def check_cells(self) -> None:
        frame = self._frame
        self._refuse(
            frame.duplicated(["item", "condition"]),
            "item {item} already has an explanation under {condition}. Keep one of the two.",
        )
        blank = frame["explanation"] == ""
        self._refuse(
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
            raise self._problem(row, f"the probability {text!r} is not a number from 0 to 1.")
        return value

    def contents(self, written: Mapping[str, str]) -> pd.Series:
        frame, contents = self._frame, {}
        for row, explanation, document in frame[["explanation", "document"]].itertuples():
            try:
                contents[row] = explanation_content(
                    explanation, document, written.get(document, "")
                )
            except InputError as error:
                raise self._problem(row, str(error)) from None
        for _, texts in frame["explanation"].groupby(frame["condition"]):
            all_text = all("text" in contents[row] for row in texts.index)
            if all_text and (lists := typed_keywords(list(texts))):
                contents |= {r: {"keywords": k} for r, k in zip(texts.index, lists, strict=True)}
        return pd.Series(contents)

"""Anyone's explanations as a table: reading one, and writing one from (token, weight) pairs."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from analysis.errors import InputError
from analysis.tables import Table, read_table

_REQUIRED = ("item", "condition", "label", "explanation")
_OF_THE_ITEM = ("document", "true_label")
_OPTIONAL = (*_OF_THE_ITEM, "probability")
_MAX_NAME = 200
_MAX_TEXT = 100_000
_MAX_ITEMS = 10_000
_MAX_CONDITIONS = 50
# A list as Python prints it, or a broken JSON one. Taking it for prose would show it to raters.
_LOOKS_LIKE_A_LIST = re.compile(r"""\[\s*[\[(]?\s*['"].*\]""", re.DOTALL)


def write_explanations(path: str | Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write a JSON Lines file that a study can import.

    Each row has `item`, `condition`, `label` and `explanation`, and may have `document`,
    `true_label` and `probability`. An explanation is text, keywords, or (token, weight) pairs.
    """
    lines = []
    for row in rows:
        explanation = row["explanation"]
        if isinstance(explanation, Mapping):
            explanation = explanation.items()
        if not isinstance(explanation, str):
            explanation = [
                each if isinstance(each, str) else [str(each[0]), float(each[1])]
                for each in explanation
            ]
        record = {**row, "explanation": explanation}
        lines.append(json.dumps(record, ensure_ascii=False, default=lambda value: value.item()))
    Path(path).write_text("\n".join(lines) + "\n", encoding="utf-8")


def read_explanations(
    source: str | Path | BinaryIO,
    *,
    name: str | None = None,
    documents: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """One row for each explanation, with its `content` ready to show.

    `documents` supplies, by item, those that the table leaves out.
    """
    table = read_table(source, name=name, expect=_REQUIRED)
    frame = _named_columns(table)
    reader = _Reader(table.name, frame)
    reader.check_names()
    for column in _OF_THE_ITEM:
        reader.spread_over_item(column)
    if documents:
        known = frame["item"].map(documents).fillna("")
        frame["document"] = frame["document"].where(frame["document"] != "", known)
    reader.check_cells()
    return frame.drop(columns="explanation").assign(
        probability=[reader.probability(row, text) for row, text in frame["probability"].items()],
        content=[
            reader.content(row, explanation, document)
            for row, explanation, document in frame[["explanation", "document"]].itertuples()
        ],
    )


def _named_columns(table: Table) -> pd.DataFrame:
    columns = {wanted: table.frame[table.column(wanted)] for wanted in _REQUIRED}
    present = {re.sub(r"[\s_-]+", "_", header.casefold()): header for header in table.frame}
    return pd.DataFrame(columns).assign(
        **{name: table.frame[present[name]] if name in present else "" for name in _OPTIONAL}
    )


class _Reader:
    def __init__(self, name: str, frame: pd.DataFrame) -> None:
        self._name, self._frame = name, frame

    def _problem(self, row: object, cause: str) -> InputError:
        return InputError(f"{self._name}, row {row}: {cause}")

    def _refuse(self, rows: pd.Series, cause: str) -> None:
        if rows.any():
            row = rows.idxmax()
            raise self._problem(row, cause.format(**self._frame.loc[row].to_dict()))

    def check_names(self) -> None:
        frame = self._frame
        for column in ("item", "condition", "label"):
            self._refuse(frame[column] == "", f"the {column} is empty. Fill it in.")
        for column in frame:
            limit = _MAX_TEXT if column in ("document", "explanation") else _MAX_NAME
            limit *= 10 if column == "explanation" else 1  # Weights take room.
            self._refuse(
                frame[column].str.len() > limit, f"the {column} is over {limit:,} characters."
            )
        # "LIME" and "lime" are one condition, under its commonest spelling.
        for columns in (["condition"], ["label", "true_label"]):
            counts = pd.concat([frame[column] for column in columns]).value_counts()
            usual = {str(text).casefold(): text for text in counts.index[::-1]}
            for column in columns:
                frame[column] = frame[column].str.casefold().map(usual)
        for column, limit in (("item", _MAX_ITEMS), ("condition", _MAX_CONDITIONS)):
            if (count := frame[column].nunique()) > limit:
                raise InputError(f"{self._name} has {count:,} {column}s; the limit is {limit:,}.")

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

    def content(self, row: object, explanation: str, document: str) -> dict[str, Any]:
        if not _LOOKS_LIKE_A_LIST.fullmatch(explanation) and explanation != "[]":
            return {"text": explanation}
        try:
            entries = json.loads(explanation)
        except (ValueError, RecursionError):
            entries = None
        if isinstance(entries, list) and all(_is_text(entry) for entry in entries):
            return {"keywords": entries}
        if not (isinstance(entries, list) and all(_is_pair(entry) for entry in entries)):
            raise self._problem(
                row,
                'the explanation looks like a list, but is neither ["word", "word"] nor '
                '[["word", 0.5], ["word", -0.1]]. Use double quotes, square brackets and finite '
                "weights, or write the file with write_explanations.",
            )
        if not document:
            raise self._problem(row, "weighted tokens need a document to highlight. Add it.")
        spans = _spans_in_order(entries, document) or self._spans_anywhere(row, entries, document)
        return {"highlights": _covering(document, spans)}

    def _spans_anywhere(self, row: object, pairs: list, document: str) -> list[tuple]:
        """As LIME means them: a word has its weight wherever it stands."""
        spans, tokens = [], [token.strip() for token, _ in pairs]
        for token, (_, weight) in zip(tokens, pairs, strict=True):
            text = re.escape(token)
            # The last form is for scripts that put no space between words.
            forms = (rf"(?<!\w){text}(?!\w)", rf"(?i)(?<!\w){text}(?!\w)", text)
            found = next(filter(None, (list(re.finditer(form, document)) for form in forms)), None)
            if not found:
                raise self._problem(row, f"the token {token!r} is not in the item's document.")
            spans += [(*match.span(), weight) for match in found if token]
        if len({*zip(tokens, (weight for _, weight in pairs), strict=True)}) > len({*tokens}):
            raise self._problem(
                row,
                "a token has two weights, and it is unclear where each belongs. List every "
                "token of the document in order, or each word once.",
            )
        return spans


def _is_text(entry: object) -> bool:
    return isinstance(entry, str) and not re.search("[\0\ud800-\udfff]", entry)


def _is_pair(entry: object) -> bool:
    match entry:
        case [token, int() | float() as weight]:
            return _is_text(token) and abs(weight) < 1e300
    return False


def _spans_in_order(pairs: list, document: str) -> list[tuple] | None:
    """As SHAP means them: the tokens spell out the document, each with its own weight."""
    spans, end = [], 0
    for token, weight in pairs:
        if not (token := token.strip()):
            continue
        match = re.compile(rf"\W*?({re.escape(token)})", re.IGNORECASE).match(document, end)
        if not match:
            return None
        spans.append((*match.span(1), weight))
        end = match.end()
    return None if re.search(r"\w", document[end:]) else spans


def _covering(document: str, spans: list[tuple]) -> list[list]:
    """The whole document as [text, weight] pieces. Of two that overlap, the earlier stands."""
    pieces, end = [], 0
    for start, stop, weight in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= end and weight:
            pieces += [[document[end:start], 0], [document[start:stop], weight]]
            end = stop
    return [piece for piece in [*pieces, [document[end:], 0]] if piece[0]]

"""What every table with a row for each item under each condition must satisfy."""

import re
from collections.abc import Collection, Sequence

import pandas as pd

from analysis._wording import quoted
from analysis.errors import InputError

MAX_NAME = 200
_MAX_ITEMS = 10_000
_MAX_CONDITIONS = 50
_NAMES = ("item", "condition", "label", "true_label")


def column_key(header: str) -> str:
    """True label, true-label and TRUE_LABEL are one column."""
    return re.sub(r"[\s_-]+", "_", header.strip().casefold())


def tidy_names(names: pd.Series) -> pd.Series:
    """A column with gaps leaves pandas as 1.0, and a Mac may spell é in two parts."""
    return names.str.normalize("NFC").str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)


def _without_punctuation(name: str) -> str:
    """Signs that can tell names apart stay, as in C++, -1 and .5."""
    bare = re.sub(r"""^["'“‘]+|[.,;:!?。"'”’]+$""", "", name.casefold())
    return " ".join(bare.split()) or name


class ItemRows:
    """Checks a frame, and tidies it in place. A refusal names the first row at fault."""

    def __init__(self, name: str, frame: pd.DataFrame) -> None:
        self._name, self._frame = name, frame

    def problem(self, row: object, cause: str) -> InputError:
        return InputError(f"{self._name}, row {row}: {cause}")

    def refuse(self, rows: pd.Series, cause: str) -> None:
        if rows.any():
            first = self._frame[rows].iloc[0]
            raise self.problem(first.name, cause.format_map(dict(first)))

    def check_length(self, column: str, limit: int) -> None:
        if (long := self._frame[column].str.len() > limit).any():
            raise self.problem(long.idxmax(), f"the {column} is over {limit:,} characters.")

    def check_names(self, *, required: Sequence[str], labels: Collection[str] = ()) -> None:
        frame = self._frame
        for column in required:
            self.refuse(frame[column] == "", f"the {column} is empty. Fill it in.")
        for column in (present := [column for column in _NAMES if column in frame]):
            self.check_length(column, MAX_NAME)
            frame[column] = tidy_names(frame[column])
        for column, limit in (("item", _MAX_ITEMS), ("condition", _MAX_CONDITIONS)):
            if (count := frame[column].str.casefold().nunique()) > limit:
                raise InputError(f"{self._name} has {count:,} {column}s; the limit is {limit:,}.")
        self._spell_one_way(["condition"], ())
        if label_columns := present[2:]:
            self._spell_one_way(label_columns, labels)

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
                    raise self.problem(
                        row,
                        f"the {column} {quoted(text)} differs from {quoted(other)} only in "
                        "punctuation or spacing. Spell it one way, or give the two clearly "
                        "different names.",
                    )

    def spread_over_item(self, column: str) -> None:
        """It may be given on just one of an item's rows, but not differently on two."""
        frame = self._frame
        braced = column.replace("{", "{{").replace("}", "}}")
        given = frame[column].where(frame[column] != "")
        first = given.groupby(frame["item"]).transform("first")
        self.refuse(
            given.notna() & (given != first),
            f"item {{item}} has another {braced} on an earlier row. Give each item one.",
        )
        frame[column] = first.fillna("")

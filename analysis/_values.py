"""An outcome's cells as numbers. Whatever is not a number is named."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from analysis._wording import listed, quoted
from analysis.errors import InputError
from analysis.plan import LARGEST_VALUE

_YES_NO = {"yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0}
_MISSING = ("na", "n/a", "#n/a", "nan", "null", "none", "-", "{}")
_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?"
_WITH_COMMA = r"[-+]?[0-9]+,[0-9]+(?:e[-+]?[0-9]+)?"
_THOUSANDS = r"[-+]?[1-9][0-9]{0,2},[0-9]{3}"


def parse_scores(lines: Sequence[str]) -> dict[str, float]:
    """From lines like "Strongly agree=5"."""
    scores = {}
    for line in filter(str.strip, lines):
        answer, _, number = line.rpartition("=")
        if not (answer.strip() and re.fullmatch(_NUMBER, _key(number))):
            raise InputError(f"The score {quoted(line)} must be like “Strongly agree=5”.")
        scores[answer] = float(_key(number))
    return scores


def outcome_values(
    cells: pd.Series, *, file: str, scores: Mapping[str, float]
) -> tuple[pd.Series, list[str]]:
    """The numbers, NaN where there is none, and a note that names the cells that were not."""
    column = quoted(str(cells.name))
    keys = cells.map(_key).astype(str)
    scored = keys.map({_key(answer): score for answer, score in scores.items()}).astype(float)
    yes_no = keys.map(_YES_NO).astype(float)
    if scored.notna().any():
        values = scored
    else:
        plain = _decimal_points(keys, cells, file)
        values = plain.where(plain.str.fullmatch(_NUMBER)).astype(float)
        # Yes and No are 1 and 0, unless they have strayed into a scale, or a number among them.
        if yes_no.count() > values.count() or values.dropna().isin([0, 1]).all():
            values = yes_no.fillna(values.where(values.isin([0, 1])))
    values = values.where(values.abs() < LARGEST_VALUE)
    strays = cells[values.isna() & (cells != "")]
    if not values.count() and strays.empty:
        raise InputError(f"{file} has no values under {column}. Choose another outcome.")
    notes = [*_doubtful_points(keys, column)]
    if strays.empty:
        return values, notes
    named = listed(
        [
            f"{quoted(value)} ({_rows(strays.index[strays == value])})"
            for value in strays.value_counts().index[:12]
        ],
        limit=12,
    )
    named += ", among others" if strays.nunique() > 12 else ""
    words = (~keys[strays.index].isin(_MISSING)).sum()
    if not values.count() or (words > values.count() and not scored.notna().any()):
        raise InputError(
            f"{file}: the values under {column} are not numbers, or Yes and No: {named}. Choose "
            "another outcome, or give each answer a score, like “Agree=4” (--score)."
        )
    what = "without a score" if scored.notna().any() else "outside its scale of numbers"
    counted = f"{len(strays):,} value{'s' * (len(strays) > 1)}"
    return values, [*notes, f"Left out of {column}, {counted} {what}: {named}."]


def foil_marks(cells: pd.Series, file: str) -> pd.Series:
    """1 for a foil. An empty cell is not one."""
    known = _YES_NO | {"1": 1.0, "0": 0.0, "": 0.0}
    marks = cells.map(lambda cell: known.get(re.sub(r"[.,]0+$", "", _key(cell)))).astype(float)
    if len(strays := cells[marks.isna()]):
        raise InputError(
            f"{file}, row {strays.index[0]}: {quoted(strays.iloc[0])} under "
            f"{quoted(str(cells.name))} does not say whether the topic was false. Use 1 and 0, or "
            "Yes and No, or rename the column."
        )
    return marks


def _key(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).replace("−", "-").casefold().split())


def _decimal_points(keys: pd.Series, cells: pd.Series, file: str) -> pd.Series:
    commas = keys[keys.str.fullmatch(_WITH_COMMA)]
    if len(commas) and commas.str.fullmatch(_THOUSANDS).all():
        row = commas.index[0]
        raise InputError(
            f"{file}, row {row}: the comma in {quoted(cells[row])} could mark decimals or "
            "thousands. Save the numbers with a decimal point and no separators."
        )
    return keys.mask(keys.index.isin(commas.index), keys.str.replace(",", "."))


def _doubtful_points(keys: pd.Series, column: str) -> Iterator[str]:
    """Among whole numbers, 1.220 may be a European 1,220."""
    pointed = keys[keys.str.fullmatch(r"[-+]?[0-9]*\.[0-9]+")]
    if (
        0 < len(pointed) < len(keys)
        and pointed.str.replace(".", ",").str.fullmatch(_THOUSANDS).all()
    ):
        yield (
            f"In {column}, {quoted(pointed.iloc[0])} (row {pointed.index[0]}) is read with a "
            "decimal point. If points mark thousands there, remove them."
        )


def _rows(numbers: pd.Index) -> str:
    return f"row{'s' * (len(numbers) > 1)} {listed(list(numbers), limit=3)}"

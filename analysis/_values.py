"""An outcome's cells as numbers. Whatever is not a number is named."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from analysis._suspects import suspect_values
from analysis._wording import named_cells, quoted
from analysis.errors import InputError
from analysis.options import Columns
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
    cells: pd.Series, *, file: str, columns: Columns, seconds: bool = False
) -> tuple[pd.Series, list[str]]:
    """The numbers, NaN where there is none, and notes on what was left out or is in doubt."""
    is_code = are_codes(cells, columns.missing)
    values, notes = _numbers(cells.mask(is_code, ""), file, columns)
    if is_code.any():
        notes.append(left_out(cells[is_code], "marked as missing"))
    # One scale is given for the whole file, which may also hold times and answers of Yes or No.
    if columns.scale and not seconds and not values.dropna().isin([0, 1]).all():
        low, high = columns.scale
        outside = (values < low) | (values > high)
        if outside.sum() == values.count():
            raise InputError(
                f"{file} has no value from {low:g} to {high:g} under {quoted(str(cells.name))}. "
                "Correct the scale's ends (--scale)."
            )
        if outside.any():
            notes.append(left_out(cells[outside], f"outside the scale of {low:g} to {high:g}"))
        return values.mask(outside), notes
    return values, [*notes, *suspect_values(values, cells, seconds=seconds)]


def holds_values(cells: pd.Series, scores: Mapping[str, float]) -> bool:
    """Whether any cell is a number, Yes or No, or an answer that has a score."""
    words = {*_YES_NO, *map(_key, scores)}
    keys = map(_key, cells.unique())
    return any(key in words or re.fullmatch(f"{_NUMBER}|{_WITH_COMMA}", key) for key in keys)


def label_codes(cells: pd.Series) -> dict[str, float]:
    """A number for each label, where the cells are mostly words that go beyond Yes and No."""
    keys = cells.map(_key).astype(str)
    keys = keys[~keys.isin(["", *_MISSING])]
    words = keys[~keys.str.fullmatch(f"{_NUMBER}|{_WITH_COMMA}")]
    if 2 * len(words) <= len(keys) or words.isin(_YES_NO).all():
        return {}
    return {label: float(code) for code, label in enumerate(keys.unique())}


def are_codes(cells: pd.Series, codes: Sequence[str | float]) -> pd.Series:
    def spelling(cell: object) -> str:
        return re.sub(r"(?<=\d)[.,]0{1,2}$", "", _key(str(cell)))

    wanted = set(map(spelling, codes)) - {""}
    return cells.isin([cell for cell in cells.unique() if spelling(cell) in wanted])


def _numbers(cells: pd.Series, file: str, columns: Columns) -> tuple[pd.Series, list[str]]:
    column = quoted(str(cells.name))
    keys = cells.map(_key).astype(str)
    scores = {_key(answer): score for answer, score in columns.scores.items()}
    scored = keys.map(scores).astype(float)
    yes_no = keys.map(_YES_NO).astype(float)
    if scored.notna().any():
        values, notes = scored, []
    else:
        plain = _decimal_points(keys, cells, file)
        values = plain.where(plain.str.fullmatch(_NUMBER)).astype(float)
        notes = [*_doubtful_separators(keys, column)]
        # Yes and No are 1 and 0, unless they have strayed into a scale, or a number among them.
        if yes_no.count() > values.count() or values.dropna().isin([0, 1]).all():
            values = yes_no.fillna(values.where(values.isin([0, 1])))
    values = values.where(values.abs() < LARGEST_VALUE)
    is_stray = values.isna() & (cells != "")
    if not values.count() and not is_stray.any():
        raise InputError(
            f"{file} has no values under {column}. Choose another outcome (--outcome)."
        )
    if not is_stray.any():
        return values, notes
    words = (is_stray & ~keys.isin(_MISSING)).sum()
    if not values.count() or (words > values.count() and not scored.notna().any()):
        raise InputError(
            f"{file}: the values under {column} are not numbers, or Yes and No: "
            f"{named_cells(cells[is_stray])}. Choose another outcome, or give each answer a score, "
            "like “Agree=4” (--score)."
        )
    what = "without a score" if scored.notna().any() else "outside its scale of numbers"
    return values, [*notes, left_out(cells[is_stray], what)]


def left_out(cells: pd.Series, why: str) -> str:
    counted = f"{len(cells):,} value{'s' * (len(cells) > 1)}"
    return f"Left out of {quoted(str(cells.name))}, {counted} {why}: {named_cells(cells)}."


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
    has_comma = keys.str.fullmatch(_WITH_COMMA)
    if has_comma.any() and keys[has_comma].str.fullmatch(_THOUSANDS).all():
        row, cell = next(iter(cells[has_comma].items()))
        raise InputError(
            f"{file}, row {row}: the comma in {quoted(cell)} could mark decimals or "
            "thousands. Save the numbers with a decimal point and no separators."
        )
    return keys.mask(has_comma, keys.str.replace(",", "."))


def _doubtful_separators(keys: pd.Series, column: str) -> Iterator[str]:
    """Beside 4,5 there may be an English 7,500, and among whole numbers a European 1.220."""
    for row, key in keys[keys.str.fullmatch(_THOUSANDS)].head(1).items():
        yield (
            f"In {column}, {quoted(key)} (row {row}) is read as {float(key.replace(',', '.')):g}, "
            "since other commas there mark decimals. If any mark thousands, remove those."
        )
    pointed = keys[keys.str.fullmatch(r"[-+]?[0-9]*\.[0-9]+")]
    if (
        0 < len(pointed) < len(keys)
        and pointed.str.replace(".", ",").str.fullmatch(_THOUSANDS).all()
    ):
        yield (
            f"In {column}, {quoted(pointed.iloc[0])} (row {pointed.index[0]}) is read with a "
            "decimal point. If points mark thousands there, remove them."
        )

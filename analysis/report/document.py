"""A report's content as plain text and numbers. Each format escapes it in its own way."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from scipy.special import expit

from analysis._wording import MISSING, p_text
from analysis.number_text import number_text, share_text

SIMULATED = "These answers are simulated. They say nothing about people."


@dataclass(frozen=True)
class Number:
    """Spreadsheets get `value`, unrounded; people read `text`."""

    value: float | None
    text: str
    strong: bool = False

    def __str__(self) -> str:
        return self.text


Cell = str | Number


@dataclass(frozen=True)
class Table:
    """`key` names its files and its sheet. A `detail` starts folded on a screen."""

    key: str
    title: str
    header: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    detail: bool = False

    @property
    def numeric(self) -> list[bool]:
        columns = range(len(self.header))
        return [any(isinstance(row[at], Number) for row in self.rows) for at in columns]

    @property
    def display_rows(self) -> list[list[Cell]]:
        """The rows without the repeats in a first column that groups them."""
        firsts = [None, *(row[0] for row in self.rows)]
        return [
            ["" if row[0] == above else row[0], *row[1:]]
            for row, above in zip(self.rows, firsts, strict=False)
        ]


@dataclass(frozen=True)
class Chart:
    key: str
    caption: str
    svg: str


class Verdict(str):
    """The sentence that answers the question."""


class Notice(str):
    """What a reader should know before trusting a result."""


class Heading(str):
    """Of a part of a section."""


@dataclass(frozen=True)
class Entry:
    """A question of a datasheet or checklist. `gap` says what its authors must still add."""

    number: str
    question: str
    answer: str = ""
    gap: str = ""

    @property
    def is_open(self) -> bool:
        return bool(self.gap) or not self.answer


@dataclass(frozen=True)
class Line:
    """Of a screen. Only `options` has several parts."""

    kind: Literal["heading", "label", "text", "aside", "options"]
    parts: list[str]


@dataclass(frozen=True)
class Screen:
    """The words of a page that raters saw, in their order."""

    title: str
    lines: list[Line]


Block = str | Table | Chart | Entry | Screen


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]


@dataclass(frozen=True)
class Document:
    title: str
    sections: list[Section]
    simulated: bool = False
    made_on: date = field(default_factory=date.today)

    @property
    def tables(self) -> list[Table]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, Table)]


def count(value: int) -> Number:
    return Number(value, f"{value:,}")


def figure(value: float | None, digits: int = 3) -> Number:
    if value is None:
        return Number(None, MISSING)
    return Number(value, number_text(value, digits).replace("-", "−"))


def unitless(value: float | None, digits: int = 2) -> Number:
    """For a statistic such as t or alpha, whose last places are the solver's noise."""
    return Number(value, figure(value and round(value, 7), digits).text)


def p_value(p: float | None, *, decides: bool = False) -> Number:
    return Number(p, p_text(p), strong=decides and p is not None and p < 0.05)


def share(value: float | None) -> Number:
    return Number(value, MISSING if value is None else share_text(value))


def chance(log_odds: float) -> Number:
    return share(float(expit(log_odds)))

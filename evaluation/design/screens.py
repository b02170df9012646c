"""A study is phases, a phase has a screen, and a screen is parts and questions."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from analysis.stimuli import HIDDEN_COLUMNS, column_key
from evaluation.design.formats import FORMATS
from evaluation.design.questions import AnyQuestion
from evaluation.design.questions.base import Question
from evaluation.design.settings import Column, Line, Settings, Text, must_be_one_of, sparse

# The `items` of a phase that draws on the items outside a person's block.
OTHERS = "others"
MOST_ON_A_PAGE = 50


class Part(Settings):
    """One column of a stimulus, as a rater sees it."""

    column: Column
    label: Text = Field("", title="Heading", description="From the column, if left empty.")
    format: str = "text"
    of: Text = sparse("", title="Marks the text of")
    alt: Text = sparse("", title="Column with its alt text")
    full_listen: bool = sparse(False, title="Must be heard in full before an answer")

    @field_validator("format")
    @classmethod
    def _is_a_format(cls, name: str) -> str:
        must_be_one_of(FORMATS, name.lower(), "format")
        return name.lower()

    @field_validator("of", "alt")
    @classmethod
    def _as_a_column(cls, name: str) -> str:
        return column_key(name)

    @model_validator(mode="after")
    def _keeps_the_study_blind(self) -> Self:
        for column in (self.column, self.of, self.alt):
            if column in HIDDEN_COLUMNS or column.startswith("accepted_"):
                raise ValueError(f"raters must not see the column {column}")
        if self.alt == self.column:
            raise ValueError("alt names another column, or raters would be told the file's name")
        return self

    @model_validator(mode="after")
    def _suits_its_format(self) -> Self:
        for name, format in FORMATS.items():
            for setting in format.uses:
                if getattr(self, setting) and setting not in FORMATS[self.format].uses:
                    raise ValueError(f'{setting} needs format = "{name}"')
        return self

    @property
    def heading(self) -> str:
        return self.label or self.column.replace("_", " ").capitalize()


class Phase(Settings):
    name: Line = Field(description="For the exports. Raters never see it.")
    instructions: Text = Field("", description="Markdown. A page of its own, before the phase.")
    # Empty for the person's own block, OTHERS, or a role that rows of the stimuli have.
    items: Text = ""
    trials: int = Field(0, ge=0, le=200, description="Unless on their own block.")
    hide: list[Column] = Field([], title="Columns to leave out")
    show: list[Part] = Field([], max_length=20, title="Its own parts")
    questions: list[AnyQuestion] = Field([], max_length=10, title="Its own questions")
    asks: bool = Field(True, title="Ask the questions")
    feedback: bool = Field(False, title="Give the right answer after each trial")
    follows: bool = Field(
        False, title="Ask each item again straight after its trial in the phase before"
    )
    task_question: bool = sparse(True, title="Ask the task's own question too")
    pass_mark: int = sparse(0, ge=0, le=200, title="Right answers needed to go on")
    until_right: bool = sparse(False, title="Go on only once the answers are right")
    may_skip: bool = sparse(False, title="People may skip it")
    per_page: Text | int = sparse(
        1,
        title="Trials on one page",
        description="A number, or a column: items with the same value in it share a page.",
    )

    @field_validator("per_page")
    @classmethod
    def _as_a_number_or_column(cls, given: str | int) -> str | int:
        if not re.fullmatch(r"[-+.\d]*", text := str(given)):
            return column_key(text)
        if text not in map(str, range(1, MOST_ON_A_PAGE + 1)):
            raise ValueError(f"give a whole number from 1 to {MOST_ON_A_PAGE}, or a column's name")
        return int(text)

    @field_validator("name", "items")
    @classmethod
    def _as_a_word(cls, text: str) -> str:
        return "_".join(re.findall(r"\w+", text.lower()))[:40]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.items == OTHERS and not self.trials:
            raise ValueError("say how many of the other items it shows, as in trials = 4")
        if self.trials and not self.items:
            raise ValueError("a phase on the person's own block has block_size trials")
        if not self.asks and (self.feedback or self.questions):
            raise ValueError("a phase that asks nothing has neither questions nor feedback")
        if self.analysed and not self.task_question:
            raise ValueError("a phase on the person's own block always asks the task's question")
        if self.pass_mark and not (self.asks and self.items):
            raise ValueError("a pass mark needs a phase that asks about other items than the block")
        if self.until_right and (self.pass_mark or not (self.asks and self.items)):
            raise ValueError(
                "until_right needs a phase that asks about other items than the block, and has no "
                "pass mark"
            )
        if self.may_skip and (self.pass_mark or self.follows or not self.items):
            raise ValueError(
                "may_skip needs a phase on other items than the block, which has no pass mark and "
                "follows no other"
            )
        if self.pass_mark > self.trials > 0:
            raise ValueError(f"nobody can get {self.pass_mark} of {self.trials} trials right")
        if self.follows and self.instructions:
            raise ValueError("a phase that follows trial by trial has no instructions of its own")
        return self

    @property
    def analysed(self) -> bool:
        return self.asks and not self.items

    @property
    def shares_pages(self) -> bool:
        return self.per_page != 1

    @property
    def page_column(self) -> str:
        return self.per_page if isinstance(self.per_page, str) else ""


@dataclass(frozen=True)
class Screen:
    parts: list[Part]
    # By form field, which is also the answer's key in the database.
    questions: dict[str, Question]


def field_of(question: Question) -> str:
    return f"q_{question.name}"


def marked_text(question: Question, cells: Mapping[str, Any]) -> str:
    """Empty if it marks none. An explanation is marked as the words that it shows."""
    cell = cells[question.marked_column] if question.marked_column else ""
    if not isinstance(cell, dict):
        return str(cell)
    [(name, value)] = cell.items()
    return FORMATS[name].plain(value)


def by_field(questions: list[Any]) -> dict[str, Question]:
    return {field_of(question): question for question in questions}

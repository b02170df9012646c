import random
import re
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import pandas as pd
from django.utils.datastructures import MultiValueDict
from markupsafe import Markup
from pydantic import Field, model_validator

from analysis.plan import Outcome
from evaluation.design.questions.names import name_of
from evaluation.design.settings import Line, Settings, Text

# What a browser sent, and what a simulated rater sends.
Posted = MultiValueDict[str, str]
Fields = dict[str, str | list[str]]


class Unanswered(Exception):
    """Its argument tells the rater, in the study's wording, what to do."""


@dataclass(frozen=True)
class Prompt:
    """A question as one page asks it."""

    field: str
    question: "Question"
    text: Markup
    words: Mapping[str, str]
    # The study's labels, and the heading of each stimulus on the page.
    labels: Sequence[str] = ()
    sides: Sequence[str] = ()
    # The text in the question's `marked_column`.
    marked: str = ""
    # The cell in the question's `initial_column`.
    initial: str = ""


class Question(Settings):
    """A kind of question is a subclass: its settings, and all that is done with its answers."""

    # Whether it is analysed in every study, and not only as the main outcome.
    always_analysed: ClassVar[bool] = True
    # Whether it asks about several stimuli on one screen.
    compares: ClassVar[bool] = False
    # Whether it stores a list with a value for each of them, which only a ranking study exports.
    per_output: ClassVar[bool] = False
    # Scripts and style sheets for the pages of a study that asks it.
    assets: ClassVar[tuple[str, ...]] = ()
    # Which of options, points, low and high it uses. The first format stores all four for any kind.
    uses: ClassVar[tuple[str, ...]] = ()

    text: Line
    name: str = Field("", description="Its column in the exports. From the text, if left empty.")
    kind: str = "rating"
    options: list[Line] = Field([], max_length=50, description="One on each line.")
    points: int = Field(5, ge=2, le=11)
    low: Text = Field("", title="Words at the low end")
    high: Text = Field("", title="Words at the high end")
    required: bool = True

    @model_validator(mode="before")
    @classmethod
    def _name_as_a_column(cls, given: Any) -> Any:
        return given | {"name": name_of(given)} if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _options_fit_the_kind(self) -> Self:
        if "options" in self.uses and len(self.options) < 2:
            raise ValueError("a choice needs at least two options")
        if "options" not in self.uses and self.options:
            raise ValueError('options need kind = "choice" or "multiple"')
        return self

    @abstractmethod
    def render(self, prompt: Prompt, posted: Posted) -> Markup:
        """The controls under the question's text, holding whatever was posted."""

    @abstractmethod
    def read(self, prompt: Prompt, posted: Posted) -> Any:
        """The value to store, which must be JSON. Raises Unanswered."""

    @abstractmethod
    def columns(self, field: str, values: list[Any]) -> dict[str, pd.Series]:
        """Stored values as columns of the export. A value is None where it was not given."""

    @abstractmethod
    def outcomes(self, field: str) -> list[Outcome]:
        """What is analysed. The first is named `field`, and all read the exported columns."""

    @abstractmethod
    def simulate(self, prompt: Prompt, liking: Sequence[float], chance: random.Random) -> Fields:
        """What a rater posts who likes each stimulus on the page this much, from 0 to 1."""

    @property
    @abstractmethod
    def answer_format(self) -> str:
        """For a methods section, such as "from 1 to 5"."""

    @property
    def has_ends(self) -> bool:
        """Whether its controls include `scale_ends`, which then describe it to a screen reader."""
        return False

    @property
    def marked_column(self) -> str:
        """The shown column in whose text raters answer, if they do."""
        return ""

    @property
    def initial_column(self) -> str:
        """The column with the answer that a trial starts with, if there is one."""
        return ""

    def giving(self, prompt: Prompt, accepted: str) -> Fields:
        """What a simulated rater who wants to be right tries first."""
        return {prompt.field: [*alternatives(accepted)]}

    def accepts(self, prompt: Prompt, accepted: str) -> Callable[[Any], bool]:
        """The test of a stored value that an `accepted` cell describes. Raises ValueError."""
        raise ValueError(f"a question of kind {self.kind} has no accepted answers")

    def accepted_as_shown(self, accepted: str, listed: Sequence[str], shown: Sequence[str]) -> str:
        """`accepted` for a trial that shows the conditions `listed` in the order `shown`."""
        return accepted

    def spoken(self, prompt: Prompt, accepted: str) -> str:
        """Accepted answers as feedback names them."""
        return accepted


def alternatives(accepted: str, separators: str = "|;") -> list[str]:
    return [text for each in re.split(f"[{separators}]", accepted) if (text := each.strip())]

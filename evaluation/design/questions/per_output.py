"""What the questions share that give a value to each output on a screen."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from string import ascii_uppercase
from typing import Any, ClassVar

import pandas as pd
from markupsafe import Markup

from analysis.plan import Outcome
from evaluation.design.questions.base import Prompt, Question, alternatives
from evaluation.design.questions.choice import options_named

_ROW = Markup(
    '<fieldset class="row"{ends}><legend id="{field}-text">{text}</legend>{controls}</fieldset>'
)


class PerOutput(Question):
    """It stores a list, in the order of the screen. The export has a row for each output."""

    compares = True
    per_output = True
    assets = ("evaluation/outputs.css",)
    lower_is_better: ClassVar[bool] = False

    def columns(self, field: str, values: list[Any]) -> dict[str, pd.Series]:
        return {field: pd.Series(values, dtype=float)}

    def mean_outcome(self, name: str, field: str, title: str) -> Outcome:
        return Outcome(
            name=name,
            column=field,
            title=f"{title}: {self.name}",
            kind="number",
            together=True,
            lower_is_better=self.lower_is_better,
            meaning="Conditions are compared within each screen.",
        )

    def order_outcome(self, name: str, field: str) -> Outcome:
        return Outcome(
            name=name,
            column=field,
            title=f"Order: {self.name}",
            kind="preference",
            together=True,
            complement=self.lower_is_better,
            meaning="Each screen gives a choice between every two of its outputs, which is a tie "
            "where the answer does not part them.",
        )

    def accepted_as_shown(self, accepted: str, listed: Sequence[str], shown: Sequence[str]) -> str:
        """Conditions from better to worse, with > between them, become the letters of places."""
        names = [
            name for each in alternatives(accepted, ">") for name in options_named(each, shown)
        ]
        if not names or len(names) != accepted.count(">") + 1 or len(set(names)) < len(names):
            raise ValueError("name the best condition, or an order such as good > fair > bad")
        return " > ".join(ascii_uppercase[shown.index(name)] for name in names)

    def accepts(self, prompt: Prompt, accepted: str) -> Callable[[Any], bool]:
        """One output alone must be ahead of all the others."""
        order, sign = _places(accepted), -1 if self.lower_is_better else 1

        def is_in_order(values: list[float | None] | None) -> bool:
            if not values:
                return False
            merit = sign * pd.Series(values, dtype=float)
            others = [(order[0], place) for place in merit.index if place != order[0]]
            return all(merit[a] > merit[b] for a, b in list(pairwise(order)) or others)

        return is_in_order

    def spoken(self, prompt: Prompt, accepted: str) -> str:
        return " > ".join(prompt.sides[place] for place in _places(accepted))


def _places(accepted: str) -> list[int]:
    return [ascii_uppercase.index(letter) for letter in accepted.split(" > ")]


def part_of(prompt: Prompt, key: str, text: str) -> Prompt:
    """One of the rows that a question is made of, with a form field of its own."""
    return replace(prompt, field=f"{prompt.field}.{key}", text=Markup.escape(text))


def output_prompts(prompt: Prompt) -> list[Prompt]:
    return [part_of(prompt, *each) for each in zip(ascii_uppercase, prompt.sides, strict=False)]


def row(prompt: Prompt, controls: Markup) -> Markup:
    ends = Markup(' aria-describedby="{}-ends"').format(prompt.field) * prompt.question.has_ends
    return _ROW.format(ends=ends, field=prompt.field, text=prompt.text, controls=controls)


def best_first(liking: Sequence[float]) -> list[int]:
    return sorted(range(len(liking)), key=lambda place: -liking[place])

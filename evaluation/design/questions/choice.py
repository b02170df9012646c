import random
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import pandas as pd
from markupsafe import Markup

from analysis.plan import Outcome
from evaluation.design.questions.base import Fields, Posted, Prompt, Question, alternatives
from evaluation.design.questions.controls import Option, chosen_option, option_list
from evaluation.design.questions.keys import number_keys


class Choice(Question):
    """One option. Its outcome is the share who chose the first, and each other has its own."""

    always_analysed = False
    uses: ClassVar[tuple[str, ...]] = ("options",)

    def choices(self, prompt: Prompt) -> list[tuple[str, str]]:
        """Each option's stored value and its text, in the same order on every trial."""
        return [(option, option) for option in self.options]

    def render(self, prompt: Prompt, posted: Posted) -> Markup:
        choices = self.choices(prompt)
        keys = number_keys(tuple(_plain(text) for _, text in choices))
        options = [Option(*choice, key) for choice, key in zip(choices, keys, strict=True)]
        return option_list(prompt, posted, options)

    def read(self, prompt: Prompt, posted: Posted) -> Any:
        return chosen_option(prompt, posted, [value for value, _ in self.choices(prompt)])

    def columns(self, field: str, values: list[Any]) -> dict[str, pd.Series]:
        chosen = pd.Series(values, dtype=object)
        return {field: chosen} | {
            f"{field}.{number}": (chosen == option).astype(float).mask(chosen.isna())
            for number, option in enumerate(self.options, start=1)
        }

    def outcomes(self, field: str) -> list[Outcome]:
        first, *others = self.option_rates(field)
        # Of two options, the second's share says nothing new.
        return [first.model_copy(update={"name": field}), *(others if len(others) > 1 else [])]

    def option_rates(self, field: str) -> list[Outcome]:
        return [
            Outcome(
                name=f"{field}.{number}",
                column=f"{field}.{number}",
                title=f"Choice: {self.name}, “{option}”",
                kind="rate",
            )
            for number, option in enumerate(self.options, start=1)
        ]

    def simulate(self, prompt: Prompt, liking: Sequence[float], chance: random.Random) -> Fields:
        first, *others = (value for value, _ in self.choices(prompt))
        return {prompt.field: first if max(liking) > 0.5 else chance.choice(others)}

    @property
    def answer_format(self) -> str:
        return f"with one of {', '.join(f'“{option}”' for option in self.options)}"

    def accepts(self, prompt: Prompt, accepted: str) -> Callable[[Any], bool]:
        return options_named(accepted, [value for value, _ in self.choices(prompt)]).__contains__

    def spoken(self, prompt: Prompt, accepted: str) -> str:
        texts = dict(self.choices(prompt))
        return " / ".join(_plain(texts[value]) for value in options_named(accepted, list(texts)))


def _plain(text: str) -> str:
    return text.striptags() if isinstance(text, Markup) else text


def options_named(accepted: str, options: Sequence[str]) -> list[str]:
    """One option, or several with | or ; between them, in any letter case."""
    known = {option.casefold(): option for option in options}
    if accepted in options:
        return [accepted]
    named = [accepted] if accepted.casefold() in known else alternatives(accepted)
    if unknown := [text for text in named if text.casefold() not in known]:
        raise ValueError(f"{unknown[0]!r} is not one of {', '.join(options)}")
    return [known[text.casefold()] for text in named]

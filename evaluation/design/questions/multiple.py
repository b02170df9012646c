import random
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup

from analysis.plan import Outcome
from evaluation.design.questions.base import Fields, Posted, Prompt, Unanswered
from evaluation.design.questions.choice import Choice, options_named
from evaluation.design.questions.controls import Option, option_list


class MultipleChoice(Choice):
    """Any of the options. Its outcome is how many were ticked, and each option has its own."""

    always_analysed = True

    def render(self, prompt: Prompt, posted: Posted) -> Markup:
        options = [Option(option, option) for option in self.options]
        advice = Markup('<p class="muted advice">{}</p>').format(prompt.words["tick_all"])
        return advice + option_list(prompt, posted, options, many=True)

    def read(self, prompt: Prompt, posted: Posted) -> list[str]:
        given = set(posted.getlist(prompt.field))
        if given - set(self.options) or (self.required and not given):
            raise Unanswered(prompt.words["tick_one"])
        return [option for option in self.options if option in given]

    def columns(self, field: str, values: list[Any]) -> dict[str, pd.Series]:
        def column(read: Callable[[list[str]], Any], dtype: type = float) -> pd.Series:
            return pd.Series([None if each is None else read(each) for each in values], dtype=dtype)

        return {field: column(" | ".join, object), f"{field}.count": column(len)} | {
            f"{field}.{number}": column(lambda ticked, option=option: option in ticked)  # type: ignore[misc]
            for number, option in enumerate(self.options, start=1)
        }

    def outcomes(self, field: str) -> list[Outcome]:
        ticked = Outcome(
            name=field,
            column=f"{field}.count",
            title=f"Options ticked: {self.name}",
            low=int(self.required),
            high=len(self.options),
        )
        return [ticked, *self.option_rates(field)]

    def simulate(self, prompt: Prompt, liking: Sequence[float], chance: random.Random) -> Fields:
        count = max(int(self.required), round(max(liking) * len(self.options)))
        return {prompt.field: chance.sample(self.options, count)}

    @property
    def answer_format(self) -> str:
        return super().answer_format.replace("one of", "any of", 1)

    def accepts(self, prompt: Prompt, accepted: str) -> Callable[[Any], bool]:
        wanted = set(options_named(accepted, self.options))
        return lambda ticked: set(ticked) == wanted

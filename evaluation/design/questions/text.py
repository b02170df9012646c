import random
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup

from analysis.plan import Outcome
from evaluation.design.questions.base import (
    Fields,
    Posted,
    Prompt,
    Question,
    Unanswered,
    alternatives,
)

MAX_TEXT = 2000
_BOX = Markup(
    '<textarea name="{field}" rows="3" dir="auto" maxlength="{limit}" '
    'aria-labelledby="{field}-text"{required}>{given}</textarea>'
)


class FreeText(Question):
    """Its outcome is the number of words written."""

    always_analysed = False

    def render(self, prompt: Prompt, posted: Posted) -> Markup:
        given, required = posted.get(prompt.field, ""), " required" if self.required else ""
        return _BOX.format(field=prompt.field, limit=MAX_TEXT, required=required, given=given)

    def read(self, prompt: Prompt, posted: Posted) -> str:
        text = posted.get(prompt.field, "").strip()
        # Browsers count a line break as one character, and send two.
        if len(text) > 2 * MAX_TEXT or "\0" in text or (self.required and not text):
            raise Unanswered(prompt.words["write_something"])
        return text

    def columns(self, field: str, values: list[Any]) -> dict[str, pd.Series]:
        words = [None if text is None else len(text.split()) for text in values]
        return {
            field: pd.Series(values, dtype=object),
            f"{field}.words": pd.Series(words, dtype=float),
        }

    def outcomes(self, field: str) -> list[Outcome]:
        title = f"Words written: {self.name}"
        return [Outcome(name=field, column=f"{field}.words", title=title, kind="number")]

    def simulate(self, prompt: Prompt, liking: Sequence[float], chance: random.Random) -> Fields:
        return {prompt.field: f"A simulated answer{', simulated' * round(10 * max(liking))}."}

    @property
    def answer_format(self) -> str:
        return "in free text"

    def accepts(self, prompt: Prompt, accepted: str) -> Callable[[Any], bool]:
        wanted = [text.casefold() for text in alternatives(accepted)]
        return lambda text: text.casefold() in wanted

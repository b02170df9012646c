import random
from collections.abc import Sequence
from typing import Any

import pandas as pd

from analysis.plan import TIE, Outcome
from evaluation.design.questions.base import Fields, Prompt
from evaluation.design.questions.choice import Choice, options_named
from evaluation.design.settings import sparse

SIDES = ("first", "second")
# Simulated raters call it a tie when their likings are this close.
_ALIKE = 0.08


class Side(Choice):
    """Which of a pair is better, by one criterion."""

    always_analysed = True
    compares = True
    uses = ()

    ties: bool | None = sparse(None, title="Offer a tie", description="As in the study, if unset.")

    @property
    def _values(self) -> list[str]:
        return [*SIDES, "tie"] if self.ties else [*SIDES]

    def choices(self, prompt: Prompt) -> list[tuple[str, str]]:
        return [(value, prompt.words[value]) for value in self._values]

    def columns(self, field: str, values: list[Any]) -> dict[str, pd.Series]:
        chosen = pd.Series(values, dtype=object)
        return {field: chosen, f"{field}.first_chosen": first_chosen(chosen)}

    def outcomes(self, field: str) -> list[Outcome]:
        title, column = f"Preference: {self.name}", f"{field}.first_chosen"
        return [Outcome(name=field, title=title, kind="preference", column=column)]

    def simulate(self, prompt: Prompt, liking: Sequence[float], chance: random.Random) -> Fields:
        first, second = liking
        if self.ties and abs(first - second) < _ALIKE:
            return {prompt.field: "tie"}
        return {prompt.field: SIDES[second > first]}

    @property
    def answer_format(self) -> str:
        return "choosing a side or a tie" if self.ties else "choosing a side"

    def accepted_as_shown(self, accepted: str, listed: Sequence[str], shown: Sequence[str]) -> str:
        """A side is named by its condition, or as the first or second of the item's rows."""
        conditions = dict(zip(SIDES, listed, strict=True)) | {name: name for name in listed}
        named = options_named(accepted, [*self._values, *listed])
        return " | ".join(
            SIDES[shown.index(conditions[name])] if name in conditions else name for name in named
        )


def first_chosen(chosen: pd.Series) -> pd.Series:
    return chosen.map({"first": 1, "second": 0, "tie": TIE}).astype(float)

import random
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import pandas as pd
from markupsafe import Markup
from pydantic import model_validator

from analysis.plan import Outcome
from evaluation.design.questions.base import Fields, Posted, Prompt, Question
from evaluation.design.questions.controls import (
    Option,
    chosen_option,
    option_list,
    place_of,
    scale_ends,
)
from evaluation.design.questions.ranges import accepted_numbers
from evaluation.design.settings import Line, sparse

CANNOT_SAY = "cannot_say"


class Rating(Question):
    uses = ("points", "low", "high")

    start: int = sparse(1, ge=-10, le=10, title="Lowest point")
    labels: list[Line] = sparse(
        [], title="Words for every point", description="One on each line, lowest first."
    )
    cannot_say: bool = sparse(False, title="Offer “cannot say”, which counts as missing")

    @model_validator(mode="before")
    @classmethod
    def _a_point_for_each_label(cls, given: Any) -> Any:
        labels = given.get("labels") if isinstance(given, dict) else None
        return {"points": len(labels)} | given if labels and isinstance(labels, list) else given

    @model_validator(mode="after")
    def _labels_fit(self) -> Self:
        if self.labels and len(self.labels) != self.points:
            raise ValueError(f"{self.points} points need as many labels, not {len(self.labels)}")
        if self.labels and (self.low or self.high):
            raise ValueError("give words for every point or for the two ends, not both")
        return self

    @cached_property
    def scale(self) -> list[str]:
        return [str(point) for point in range(self.start, self.start + self.points)]

    @cached_property
    def _options(self) -> list[Option]:
        worded = Markup("<b>{}</b> {}")
        return [
            Option(
                point,
                worded.format(point, self.labels[place]) if self.labels else point,
                point if point.isdecimal() else "",
            )
            for place, point in enumerate(self.scale)
        ]

    def render(self, prompt: Prompt, posted: Posted) -> Markup:
        html = option_list(
            prompt, posted, self._options, style="worded" if self.labels else "points"
        )
        if not self.labels:
            html += scale_ends(prompt, self.low, self.high)
        if self.cannot_say:
            way_out = Option(CANNOT_SAY, prompt.words["cannot_say"])
            html += option_list(prompt, posted, [way_out], style="apart")
        return html

    def read(self, prompt: Prompt, posted: Posted) -> int | None:
        given = chosen_option(prompt, posted, self.scale + [CANNOT_SAY] * self.cannot_say)
        return None if given is None or given == CANNOT_SAY else int(given)

    def columns(self, field: str, values: list[Any]) -> dict[str, pd.Series]:
        return {field: pd.Series(values, dtype=float)}

    def outcomes(self, field: str) -> list[Outcome]:
        low, high = self.start, self.start + self.points - 1
        words = dict(enumerate(self.labels, low)) or {low: self.low, high: self.high}
        labels = {float(at): text.removeprefix(f"{at} = ") for at, text in words.items() if text}
        return [
            Outcome(name=field, title=f"Rating: {self.name}", low=low, high=high, labels=labels)
        ]

    def simulate(self, prompt: Prompt, liking: Sequence[float], chance: random.Random) -> Fields:
        return {prompt.field: self.scale[place_of(max(liking), self.points)]}

    @property
    def answer_format(self) -> str:
        return f"from {self.scale[0]} to {self.scale[-1]}"

    @property
    def has_ends(self) -> bool:
        return not self.labels

    def accepts(self, prompt: Prompt, accepted: str) -> Callable[[Any], bool]:
        points = dict(zip(map(str.casefold, self.labels), self.scale, strict=False))
        numbers = points.get(accepted.casefold(), accepted)
        return accepted_numbers(numbers, int(self.scale[0]), int(self.scale[-1]))

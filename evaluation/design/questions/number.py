import math
import random
from collections.abc import Callable, Sequence
from typing import Any, Self

import pandas as pd
from markupsafe import Markup
from pydantic import model_validator

from analysis.plan import Outcome
from evaluation.design.markup import JINJA
from evaluation.design.questions.base import Fields, Posted, Prompt, Question, Unanswered
from evaluation.design.questions.ranges import accepted_numbers
from evaluation.design.settings import sparse
from evaluation.design.wording import fill

LARGEST = 1e12
# Simulated raters answer a question that has no limits within this distance.
_USUAL_SPREAD = 100
_BOX = JINJA.from_string(
    '<input type="number" name="{{ field }}" value="{{ given }}" step="{{ step }}"'
    '{% for name, limit in limits %} {{ name }}="{{ limit }}"{% endfor %}'
    ' aria-labelledby="{{ field }}-text"{% if required %} required{% endif %}>'
)


def plain_number(value: float) -> str:
    return f"{value:.12g}"


class Number(Question):
    min: float | None = sparse(None, ge=-LARGEST, le=LARGEST, title="Lowest number")
    max: float | None = sparse(None, ge=-LARGEST, le=LARGEST, title="Highest number")
    step: float | None = sparse(None, ge=1e-6, description="1 allows whole numbers only.")

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        low, high = self.limits
        if low + (self.step or 0) > high or low == high:
            raise ValueError("max must be above min, by at least one step")
        return self

    @property
    def limits(self) -> tuple[float, float]:
        return -LARGEST if self.min is None else self.min, LARGEST if self.max is None else self.max

    def render(self, prompt: Prompt, posted: Posted) -> Markup:
        limits = {"min": self.min, "max": self.max}
        html = _BOX.render(
            field=prompt.field,
            given=posted.get(prompt.field, ""),
            step=plain_number(self.step) if self.step else "any",
            limits=[(name, plain_number(at)) for name, at in limits.items() if at is not None],
            required=self.required,
        )
        return Markup(html)

    def read(self, prompt: Prompt, posted: Posted) -> float | None:
        if not (text := posted.get(prompt.field, "").strip()) and not self.required:
            return None
        try:
            value = float(text)
        except ValueError:
            raise Unanswered(prompt.words["write_number"]) from None
        low, high = self.limits
        if not low <= value <= high:
            ends = {"min": plain_number(low), "max": plain_number(high)}
            passed = "number_at_least" if value < low else "number_at_most"
            advice = passed if None in (self.min, self.max) else "number_between"
            raise Unanswered(fill(prompt.words[advice], **ends))
        if self.step and not math.isclose(value, self._on_a_step(value), abs_tol=1e-9):
            raise Unanswered(fill(prompt.words["number_steps"], step=plain_number(self.step)))
        return int(value) if value.is_integer() else value

    def _on_a_step(self, value: float) -> float:
        base, step = self.min or 0, self.step or 0.01
        return base + round((value - base) / step) * step

    def columns(self, field: str, values: list[Any]) -> dict[str, pd.Series]:
        return {field: pd.Series(values, dtype=float)}

    def outcomes(self, field: str) -> list[Outcome]:
        title = f"Number: {self.name}"
        return [Outcome(name=field, title=title, kind="number", low=self.min, high=self.max)]

    def simulate(self, prompt: Prompt, liking: Sequence[float], chance: random.Random) -> Fields:
        low = min(0, self.limits[1] - _USUAL_SPREAD) if self.min is None else self.min
        high = low + _USUAL_SPREAD if self.max is None else self.max
        value = self._on_a_step(low + max(liking) * (high - low))
        return {prompt.field: plain_number(value - (self.step or 0.01) * (value > high))}

    @property
    def answer_format(self) -> str:
        ends = [("from", self.min), ("up to", self.max)]
        limits = [f"{word} {plain_number(at)}" for word, at in ends if at is not None]
        return " ".join(["as a number", *limits])

    def accepts(self, prompt: Prompt, accepted: str) -> Callable[[Any], bool]:
        return accepted_numbers(accepted, *self.limits)

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal, Self

from markupsafe import Markup
from pydantic import ValidationError, model_validator

from analysis.plan import Outcome
from evaluation.design.questions.base import Fields, Posted, Prompt, Question, Unanswered
from evaluation.design.questions.number import LARGEST, Number, plain_number
from evaluation.design.questions.per_output import PerOutput, output_prompts, row
from evaluation.design.questions.rating import Rating
from evaluation.design.questions.slider import Slider
from evaluation.design.settings import sparse

_SCALES: dict[str, type[Question]] = {"number": Number, "slider": Slider, "rating": Rating}
_REFERENCE = Markup('<p class="reference"><span>{}</span> <b>{}</b></p>')


class Scores(PerOutput):
    """A number, a slider or a rating for each output."""

    uses = ("points", "low", "high")

    scale: Literal["number", "slider", "rating"] = sparse("number", title="Answered with a")
    min: float | None = sparse(None, ge=-LARGEST, le=LARGEST, title="Lowest number")
    max: float | None = sparse(None, ge=-LARGEST, le=LARGEST, title="Highest number")
    step: float | None = sparse(None, ge=1e-6, description="1 allows whole numbers only.")
    reference: float | None = sparse(
        None, ge=-LARGEST, le=LARGEST, title="Fixed score of a reference that the screen shows"
    )

    @model_validator(mode="after")
    def _fits_its_scale(self) -> Self:
        if self.scale == "rating" and self._limits:
            raise ValueError("a rating has points, and no min, max or step")
        try:
            [scale, *_] = self._single.outcomes(self.name)
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
        low = -LARGEST if scale.low is None else scale.low
        high = LARGEST if scale.high is None else scale.high
        if self.reference is not None and not low <= self.reference <= high:
            raise ValueError("the reference's score must be on the scale")
        return self

    @property
    def _limits(self) -> dict[str, float]:
        limits = {"min": self.min, "max": self.max, "step": self.step}
        return {name: value for name, value in limits.items() if value is not None}

    @cached_property
    def _single(self) -> Question:
        """The question that is asked about each output."""
        shared = self.model_dump(include={"text", "name", "required", *self.uses})
        return _SCALES[self.scale].model_validate(shared | self._limits | {"kind": self.scale})

    def _prompts(self, prompt: Prompt) -> list[Prompt]:
        return output_prompts(replace(prompt, question=self._single))

    def render(self, prompt: Prompt, posted: Posted) -> Markup:
        rows = [row(each, self._single.render(each, posted)) for each in self._prompts(prompt)]
        if self.reference is not None:
            fixed = _REFERENCE.format(prompt.words["reference"], plain_number(self.reference))
            rows.insert(0, fixed)
        return Markup().join(rows)

    def read(self, prompt: Prompt, posted: Posted) -> list[float | None]:
        scores = []
        for each in self._prompts(prompt):
            try:
                scores.append(self._single.read(each, posted))
            except Unanswered as advice:
                raise Unanswered(f"{each.text.unescape()}: {advice}") from None
        return scores

    def outcomes(self, field: str) -> list[Outcome]:
        scale = self._single.outcomes(field)[0].model_dump(include={"low", "high", "labels"})
        mean = self.mean_outcome(field, field, "Score").model_copy(update=scale)
        return [mean, self.order_outcome(f"{field}.order", field)]

    def simulate(self, prompt: Prompt, liking: Sequence[float], chance: random.Random) -> Fields:
        fields: Fields = {}
        single = self._single
        if self.scale == "number" and self.reference and self.reference > 0:
            # Magnitude estimates lie around the reference, however much the box would take.
            single = single.model_copy(update={"max": min(2 * self.reference, self.max or LARGEST)})
        for each, own in zip(self._prompts(prompt), liking, strict=True):
            fields |= single.simulate(each, [own], chance)
        return fields

    @property
    def answer_format(self) -> str:
        asked = f"for each output {self._single.answer_format}"
        if self.reference is None:
            return asked
        return f"{asked}, beside a reference that scored {plain_number(self.reference)}"

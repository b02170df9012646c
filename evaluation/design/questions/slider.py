from typing import Self

from markupsafe import Markup
from pydantic import model_validator

from analysis.plan import Outcome
from evaluation.design.questions.base import Posted, Prompt
from evaluation.design.questions.controls import scale_ends
from evaluation.design.questions.number import LARGEST, Number, plain_number
from evaluation.design.settings import Line, sparse

# A range input always holds a value, so it cannot tell an answer from none. The number box is
# what is sent, and the track only moves it. Without JavaScript there is just the box.
_SLIDER = Markup(
    '<div class="slider"><div class="track"><input type="range" min="{min}" max="{max}" '
    'step="{step}" aria-labelledby="{field}-text">{words}</div>{box}</div>'
)


class Slider(Number):
    uses = ("low", "high")

    min: float = sparse(0, ge=-LARGEST, le=LARGEST, title="Lowest number")
    max: float = sparse(100, ge=-LARGEST, le=LARGEST, title="Highest number")
    step: float = sparse(1, ge=1e-6, description="1 allows whole numbers only.")
    labels: list[Line] = sparse(
        [], max_length=7, description="Words along the track, one on each line, lowest first."
    )
    initial: float | None = sparse(
        None, title="Starting value", description="Best left empty, since it sways answers."
    )

    @model_validator(mode="after")
    def _starts_on_the_track(self) -> Self:
        if self.initial is not None and not self.min <= self.initial <= self.max:
            raise ValueError("the starting value must be between min and max")
        return self

    def render(self, prompt: Prompt, posted: Posted) -> Markup:
        if self.initial is not None and prompt.field not in posted:
            posted = Posted({prompt.field: [plain_number(self.initial)]})
        low, high = plain_number(self.min), plain_number(self.max)
        words = self.labels or [self.low or low, self.high or high]
        return _SLIDER.format(
            min=low,
            max=high,
            step=plain_number(self.step),
            field=prompt.field,
            words=scale_ends(prompt, *words),
            box=super().render(prompt, posted),
        )

    def outcomes(self, field: str) -> list[Outcome]:
        words = self.labels or [self.low, self.high]
        ends = {self.min: words[0], self.max: words[-1]}
        update = {"title": f"Slider: {self.name}", "labels": {at: t for at, t in ends.items() if t}}
        return [outcome.model_copy(update=update) for outcome in super().outcomes(field)]

    @property
    def has_ends(self) -> bool:
        return True

    @property
    def answer_format(self) -> str:
        return f"on a slider from {plain_number(self.min)} to {plain_number(self.max)}"

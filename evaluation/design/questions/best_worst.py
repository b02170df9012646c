import random
from collections.abc import Sequence
from string import ascii_uppercase

from markupsafe import Markup

from analysis.plan import Outcome
from evaluation.design.questions.base import Fields, Posted, Prompt, Unanswered
from evaluation.design.questions.controls import Option, option_list
from evaluation.design.questions.per_output import PerOutput, best_first, part_of, row


class BestWorst(PerOutput):
    """1 for the best output, -1 for the worst and 0 for the rest. The mean is the usual score."""

    def render(self, prompt: Prompt, posted: Posted) -> Markup:
        options = [
            Option(ascii_uppercase[place], heading, str(place + 1))
            for place, heading in enumerate(prompt.sides)
        ]
        return Markup().join(
            row(each, option_list(each, posted, options, style="points")) for each in _ends(prompt)
        )

    def read(self, prompt: Prompt, posted: Posted) -> list[int] | None:
        best, worst = (posted.get(each.field, "") for each in _ends(prompt))
        if not (best or worst or self.required):
            return None
        letters = list(ascii_uppercase[: len(prompt.sides)])
        if best == worst or best not in letters or worst not in letters:
            raise Unanswered(prompt.words["best_and_worst"])
        return [(letter == best) - (letter == worst) for letter in letters]

    def outcomes(self, field: str) -> list[Outcome]:
        score = self.mean_outcome(field, field, "Best-worst score")
        scale = {"low": -1, "high": 1}
        return [score.model_copy(update=scale), self.order_outcome(f"{field}.order", field)]

    def simulate(self, prompt: Prompt, liking: Sequence[float], chance: random.Random) -> Fields:
        (best, worst), order = _ends(prompt), best_first(liking)
        return {best.field: ascii_uppercase[order[0]], worst.field: ascii_uppercase[order[-1]]}

    @property
    def answer_format(self) -> str:
        return "choosing the best output and the worst"


def _ends(prompt: Prompt) -> list[Prompt]:
    return [part_of(prompt, end, prompt.words[end]) for end in ("best", "worst")]

import random
from collections.abc import Sequence

from markupsafe import Markup

from analysis.plan import Outcome
from evaluation.design.questions.base import Fields, Posted, Prompt, Unanswered
from evaluation.design.questions.controls import Option, option_list
from evaluation.design.questions.per_output import PerOutput, best_first, output_prompts, row
from evaluation.design.settings import sparse
from evaluation.design.wording import fill


class Ranking(PerOutput):
    """A rank for each output. Tied outputs are stored with the mean of the places they take."""

    lower_is_better = True

    ties: bool | None = sparse(None, title="Allow ties", description="As in the study, if unset.")

    def render(self, prompt: Prompt, posted: Posted) -> Markup:
        options = [Option(rank, rank, rank) for rank in _ranks(prompt)]
        advice = fill(prompt.words["rank_tied" if self.ties else "rank_once"], last=len(options))
        return Markup('<p class="muted advice">{}</p>').format(advice) + Markup().join(
            row(each, option_list(each, posted, options, style="points"))
            for each in output_prompts(prompt)
        )

    def read(self, prompt: Prompt, posted: Posted) -> list[float] | None:
        given = [posted.get(each.field, "") for each in output_prompts(prompt)]
        if not (any(given) or self.required):
            return None
        if set(given) - set(_ranks(prompt)):
            raise Unanswered(prompt.words["rank_all"])
        ranks = [int(rank) for rank in given]
        if not self.ties and (repeated := [rank for rank in ranks if ranks.count(rank) > 1]):
            raise Unanswered(fill(prompt.words["rank_repeated"], rank=repeated[0]))
        return [
            sum(other < rank for other in ranks) + (ranks.count(rank) + 1) / 2 for rank in ranks
        ]

    def outcomes(self, field: str) -> list[Outcome]:
        mean = self.mean_outcome(f"{field}.mean", field, "Mean rank")
        return [self.order_outcome(field, field), mean]

    def simulate(self, prompt: Prompt, liking: Sequence[float], chance: random.Random) -> Fields:
        outputs = output_prompts(prompt)
        return {outputs[place].field: str(n) for n, place in enumerate(best_first(liking), 1)}

    @property
    def answer_format(self) -> str:
        return f"ranking the outputs {'with' if self.ties else 'without'} ties"


def _ranks(prompt: Prompt) -> list[str]:
    return [str(rank) for rank in range(1, len(prompt.sides) + 1)]

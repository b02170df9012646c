"""A bonus for right answers, as a rule that launch freezes."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Field, model_validator

from evaluation.design.recruiting import Amount
from evaluation.design.settings import Settings
from evaluation.design.wording import fill
from hits.money import format_money, to_cents


class Tier(Settings):
    percent: float = Field(gt=0, le=100, title="From this percentage of right answers")
    amount: Amount = Field(title="Extra amount")


class AccuracyBonus(Settings):
    per_right_answer: Amount = Field("", title="For each right answer")
    tiers: list[Tier] = Field([], max_length=5, description="Only the highest one reached is paid.")
    currency: Literal["USD", "GBP"] = "USD"

    @model_validator(mode="after")
    def _pays_something(self) -> Self:
        if not self.earned(1, 1):
            raise ValueError("give an amount for each right answer, or a tier")
        return self

    def earned(self, right: int, trials: int) -> int:
        """In cents."""
        reached = [tier.amount for tier in self.tiers if 100 * right >= tier.percent * trials]
        extra = max((to_cents(amount or "0") for amount in reached), default=0)
        return right * to_cents(self.per_right_answer or "0") + extra

    def _money(self, amount: str) -> str:
        return format_money(to_cents(amount or "0"), self.currency)

    def terms(self, words: Mapping[str, str]) -> str:
        each = self._money(self.per_right_answer)
        terms = [fill(words["bonus_each"], amount=each)] if self.per_right_answer else []
        terms += [
            fill(words["bonus_tier"], percent=f"{t.percent:g}", amount=self._money(t.amount))
            for t in sorted(self.tiers, key=lambda tier: tier.percent)
        ]
        terms += [words["bonus_highest"]] * (len(self.tiers) > 1)
        return " ".join([*terms, words["bonus_counts"]])

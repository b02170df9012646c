"""A difference between two conditions, with its uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from scipy import special

ALPHA = 0.05


class Untestable(ValueError):
    """The answers cannot support a test. The message says why, as the end of a sentence."""


class Caution(str):
    """A note that changes how far a result can be trusted, so it also stands under the verdict."""


@dataclass(frozen=True)
class Estimate:
    """A value whose error, over its standard error, follows Student's t."""

    estimate: float
    se: float
    df: float

    @property
    def t(self) -> float:
        return self.estimate / self.se

    @property
    def p(self) -> float:
        return float(2 * special.stdtr(self.df, -abs(self.t)))

    def interval(self, level: float = 1 - ALPHA) -> tuple[float, float]:
        margin = float(special.stdtrit(self.df, (1 + level) / 2)) * self.se
        return self.estimate - margin, self.estimate + margin

    def to_json(self) -> dict[str, Any]:
        plain = {"estimate": self.estimate, "se": self.se, "df": self.df}
        return {**plain, "t": self.t, "p": self.p, "ci95": list(self.interval())}

    def negated(self) -> "Estimate":
        return replace(self, estimate=-self.estimate)

    def equivalence_p(self, margin: float) -> float:
        """Two one-sided tests that the true value lies within ±margin."""
        return float(special.stdtr(self.df, (abs(self.estimate) - margin) / self.se))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's adjustment over the tests that could be made."""
    # statsmodels' multipletests runs the garbage collector on every call, at 0.1 s a time.
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(ranked):
        highest = max(highest, min(1.0, (len(ranked) - rank) * p))
        adjusted[index] = highest
    return adjusted

"""Estimates, intervals and p values that allow for a study's having stopped on its results."""

from dataclasses import dataclass

from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, stdtrit

from analysis.boundaries import Boundaries, repeated_p, repeated_z
from analysis.estimates import ALPHA, Estimate

_SMALLEST_P = 1e-300


def normal_score(test: Estimate) -> float:
    """The z with the same p value as the test's t, which keeps small first waves to their alpha."""
    z = float(-ndtri(max(test.p, _SMALLEST_P) / 2))
    return z if test.estimate >= 0 else -z


@dataclass(frozen=True)
class Stopped(Estimate):
    """A comparison that stopped by its own boundaries. `estimate` is median-unbiased.

    Results are ordered by their plain estimates (Emerson and Fleming), because the ordering by
    stages is undefined where a two-sided test can stop for futility.
    """

    plain: Estimate
    rule: Boundaries
    fraction: float

    @classmethod
    def of(cls, plain: Estimate, rule: Boundaries, fraction: float) -> "Stopped":
        median = cls(plain.estimate, plain.se, plain.df, plain, rule, fraction)._value_at(0.5)
        return cls(median, plain.se, plain.df, plain, rule, fraction)

    @property
    def t(self) -> float:
        return self.plain.t

    @property
    def p(self) -> float:
        larger = self if self.plain.estimate >= 0 else self.negated()
        return min(1.0, 2 * larger._chance_of_more(0))

    def interval(self, level: float = 1 - ALPHA) -> tuple[float, float]:
        return self._value_at((1 - level) / 2), self._value_at((1 + level) / 2)

    def equivalence_p(self, margin: float) -> float:
        return max(each._chance_of_more(-margin) for each in (self, self.negated()))

    def negated(self) -> "Stopped":
        plain = self.plain.negated()
        return Stopped(-self.estimate, self.se, self.df, plain, self.rule, self.fraction)

    def _chance_of_more(self, true: float) -> float:
        root = self.fraction**0.5
        drift = true / (self.se * root)
        error = normal_score(Estimate(self.plain.estimate - true, self.se, self.df))
        return self.rule.chance_of_more(drift + error / root, drift)

    def _value_at(self, chance: float) -> float:
        def excess(errors: float) -> float:
            return self._chance_of_more(self.plain.estimate + errors * self.se) - chance

        reach = 4.0
        while excess(-reach) > 0 or excess(reach) < 0:
            reach *= 2
        return self.plain.estimate + self.se * float(brentq(excess, -reach, reach, xtol=1e-9))


@dataclass(frozen=True)
class Repeated(Estimate):
    """A comparison in a study that something else stopped, at the last of `fractions`.

    Its interval and p are the repeated ones (Jennison and Turnbull), which hold under any rule.
    """

    fractions: tuple[float, ...]

    @property
    def p(self) -> float:
        return self._p_against(0)

    def interval(self, level: float = 1 - ALPHA) -> tuple[float, float]:
        tail = ndtr(-repeated_z(self.fractions, 1 - level))
        margin = -float(stdtrit(self.df, tail)) * self.se
        return self.estimate - margin, self.estimate + margin

    def equivalence_p(self, margin: float) -> float:
        nearer = margin if self.estimate >= 0 else -margin
        return self._p_against(nearer) / 2 if abs(self.estimate) < margin else 1.0

    def _p_against(self, true: float) -> float:
        z = normal_score(Estimate(self.estimate - true, self.se, self.df))
        return repeated_p(self.fractions, abs(z))

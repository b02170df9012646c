"""Boundaries of a two-sided group-sequential test, and the chances of crossing them.

A fraction t is the share of the full study's information. The score z·√t is Brownian motion in t,
whose `drift` is the true difference over the full study's standard error. Both errors are spent
in proportion to t² (Kim and DeMets), and the bounds for futility are binding.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from analysis.estimates import ALPHA

POWER = 0.8
# Earlier, a real difference is still too often near zero.
FUTILITY_FROM = 0.5
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(32)
# Those nodes cannot tell apart looks that are closer than one of this many steps.
_FINEST_STEPS = 500
_LARGEST_Z = 40.0
_SMALLEST_P = 1e-10


@dataclass(frozen=True, eq=False)
class _Running:
    """The scores of studies that are still running at a fraction, and their mass without drift."""

    fraction: float
    scores: np.ndarray
    mass: np.ndarray

    def between(self, low: float, high: float, fraction: float, drift: float) -> float:
        """The chance of running until here, and then having a z between these at `fraction`."""
        if low >= high:
            return 0.0
        step = fraction - self.fraction
        mass = self.mass * np.exp(drift * self.scores - drift**2 * self.fraction / 2)
        ends = np.array([[low], [high]]) * fraction**0.5
        above = ndtr((self.scores + drift * step - ends) / step**0.5)
        return float(mass @ (above[0] - above[1]))

    def beyond(self, z: float, fraction: float, drift: float) -> float:
        return sum(self.between(z, np.inf, fraction, each) for each in (drift, -drift))

    def after(self, fraction: float, futility: float, success: float) -> "_Running":
        step, half = fraction - self.fraction, (success - futility) * fraction**0.5 / 2
        upper = futility * fraction**0.5 + half * (_NODES + 1)
        scores = np.r_[-upper, upper]
        density = np.exp(-((scores[:, None] - self.scores) ** 2) / (2 * step)) @ self.mass
        mass = density * np.tile(half * _WEIGHTS, 2) / (2 * np.pi * step) ** 0.5
        return _Running(fraction, scores, mass)


_START = _Running(0, np.zeros(1), np.ones(1))


@dataclass(frozen=True)
class Boundaries:
    """A test stops where |z| reaches `success` or is below `futility`, and at its last fraction."""

    fractions: tuple[float, ...]
    success: tuple[float, ...]
    futility: tuple[float, ...]
    alpha: float

    def power(self, drift: float) -> float:
        return sum(running.beyond(high, t, drift) for running, t, _, high in self._looks())

    def stopping_chances(self, drift: float) -> list[float]:
        """Of stopping at each look."""
        reached = [each.between(-np.inf, np.inf, t, drift) for each, t, _, _ in self._looks()]
        return [here - later for here, later in zip(reached, [*reached[1:], 0], strict=True)]

    def expected_share(self, drift: float) -> float:
        """Of the full study's answers."""
        return float(np.dot(self.stopping_chances(drift), self.fractions))

    def drift_for(self, power: float = POWER) -> float:
        return float(brentq(lambda drift: self.power(drift) - power, 0, _LARGEST_Z))

    def inflation(self, power: float = POWER) -> float:
        """The full study's size over that of a fixed study with the same power."""
        return float((self.drift_for(power) / (ndtri(power) - ndtri(self.alpha / 2))) ** 2)

    def chance_of_more(self, mean: float, drift: float) -> float:
        """The chance of stopping with z/√t, which estimates the drift, at or above `mean`."""
        total = 0.0
        for running, t, low, high in self._looks():
            stops = [(-np.inf, -high), (-low, low), (high, np.inf)]
            for start, end in [(-np.inf, np.inf)] if t == self.fractions[-1] else stops:
                total += running.between(max(start, mean * t**0.5), end, t, drift)
        return min(1.0, total)

    def ended_at(self, fraction: float) -> "Boundaries":
        """The test that a study has made if it was closed there, whatever its z."""
        kept = sum(t < fraction for t in self.fractions[:-1])
        return replace(
            self,
            fractions=(*self.fractions[:kept], fraction),
            success=(*self.success[:kept], self.success[-1]),
            futility=(*self.futility[:kept], self.futility[-1]),
        )

    def _looks(self) -> Iterator[tuple[_Running, float, float, float]]:
        return zip(self._running, self.fractions, self.futility, self.success, strict=True)

    @cached_property
    def _running(self) -> list[_Running]:
        running = [_START]
        for look in list(zip(self.fractions, self.futility, self.success, strict=True))[:-1]:
            running.append(running[-1].after(*look))
        return running


def even_fractions(waves: int) -> tuple[float, ...]:
    return tuple(number / waves for number in range(1, waves + 1))


@lru_cache(maxsize=256)
def boundaries(
    fractions: tuple[float, ...], alpha: float = ALPHA, *, futility: bool = True
) -> Boundaries:
    """`fractions` rise to 1. Futility needs no planned difference: it is set for the one that
    the study finds with 80% power."""
    if not futility or len(fractions) == 1:
        return _spend(fractions, alpha, None)
    fixed = ndtri(POWER) - ndtri(alpha / 2)
    drift = brentq(
        lambda drift: _spend(fractions, alpha, drift).power(drift) - POWER, fixed, 1.15 * fixed
    )
    return _spend(fractions, alpha, drift)


def _spend(fractions: Sequence[float], alpha: float, drift: float | None) -> Boundaries:
    running, futile_from, success, futility = _START, 0.0, [], []
    for t in fractions:
        high, low = _success(running, t, alpha * (t**2 - running.fraction**2)), 0.0
        if drift is not None and t >= FUTILITY_FROM:
            share = (1 - POWER) * (t**2 - futile_from**2)
            low = high if t == fractions[-1] else _futility(running, t, share, drift, high)
            futile_from = t
        success.append(high)
        futility.append(low)
        running = running.after(t, low, high)
    return Boundaries(tuple(fractions), tuple(success), tuple(futility), alpha)


def _success(running: _Running, fraction: float, share: float) -> float:
    if running.beyond(0, fraction, 0) <= share:
        return 0.0
    return float(brentq(lambda z: running.beyond(z, fraction, 0) / share - 1, 0, _LARGEST_Z))


def _futility(running: _Running, fraction: float, share: float, drift: float, most: float) -> float:
    def excess(z: float) -> float:
        return running.between(-z, z, fraction, drift) - share

    return most if excess(most) <= 0 else float(brentq(excess, 0, most))


def repeated_z(fractions: tuple[float, ...], alpha: float) -> float:
    """A bound for the last of these looks that holds however the study came to stop there."""
    return boundaries(fractions, alpha, futility=False).success[-1]


@lru_cache(maxsize=1024)
def repeated_p(fractions: tuple[float, ...], z: float) -> float:
    """The least alpha at which |z| reaches `repeated_z`."""

    def excess(log_alpha: float) -> float:
        return _spend(fractions, np.exp(log_alpha), None).success[-1] - abs(z)

    if excess(0) >= 0:
        return 1.0
    if excess(np.log(_SMALLEST_P)) <= 0:
        return _SMALLEST_P
    return float(np.exp(brentq(excess, np.log(_SMALLEST_P), 0, xtol=1e-6)))


def error_of_repeated_tests(earlier: Sequence[float], level: float = ALPHA) -> float:
    """The chance of a false positive in any test at `level`: at these fractions, or in full."""
    steps = sorted({max(1, int(t * _FINEST_STEPS)) for t in earlier})
    fractions, looks = (*(step / _FINEST_STEPS for step in steps), 1), len(steps) + 1
    return Boundaries(fractions, (-ndtri(level / 2),) * looks, (0,) * looks, level).power(0)


def level_for_repeated_tests(earlier: Sequence[float]) -> float:
    """The level that keeps that chance at 5%, as Pocock chose it."""
    return float(brentq(lambda level: error_of_repeated_tests(earlier, level) - ALPHA, 1e-6, ALPHA))

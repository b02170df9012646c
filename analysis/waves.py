"""A study in waves: the decision after each, and results that allow for having stopped.

Each comparison of the main outcome with the baseline has its own boundaries, and is judged on the
answers up to the wave that settled it. Its p value then depends on no other comparison, so Holm's
adjustment holds. The study stops once all are settled.
"""

from collections.abc import Callable
from functools import cache

import pandas as pd

from analysis.after_stopping import Repeated, Stopped, normal_score
from analysis.boundaries import Boundaries, boundaries
from analysis.estimates import ALPHA, Estimate
from analysis.outcomes import add_holm, analyse_outcome
from analysis.plan import WAVE, AnalysisPlan, Interim, Settled, WaveDecision, Waves, numbers
from analysis.results import Comparison, OutcomeResult


def stopping_rule(plan: AnalysisPlan) -> Boundaries:
    """For one comparison, at Holm's strictest level."""
    waves = _waves(plan)
    alpha = ALPHA / (len(plan.conditions) - 1)
    return boundaries(tuple(waves.fractions), alpha, futility=waves.futility)


def decide_wave(answers: pd.DataFrame, plan: AnalysisPlan) -> WaveDecision:
    """For the first wave that the plan has no decision on, from the counted answers up to it."""
    waves, rule = _waves(plan), stopping_rule(plan)
    at = len(waves.decisions)
    result = analyse_outcome(answers, plan.outcomes[0], plan, only_headline=True)
    running = [each for each in result.comparisons if not waves.settled_in(each.condition)]
    tests = {
        each.condition: Interim(estimate=t.estimate, se=t.se, df=t.df, z=normal_score(t))
        for each in running
        if (t := each.headline)
    }
    settled: dict[str, Settled] = {}
    for each in running:
        test = tests.get(each.condition)
        if test and abs(test.z) >= rule.success[at]:
            settled[each.condition] = "success"
        elif at + 1 == len(rule.fractions):
            settled[each.condition] = "end"
        elif test and abs(test.z) < rule.futility[at]:
            settled[each.condition] = "futility"
    return WaveDecision(tests=tests, settled=settled, stops=len(settled) == len(running))


def after_stopping(plain: Estimate, plan: AnalysisPlan, condition: str) -> Estimate:
    """`plain` is from the answers up to the wave that settled it, or from all if none did."""
    waves, rule = _waves(plan), stopping_rule(plan)
    if wave := waves.settled_in(condition):
        return Stopped.of(plain, rule, waves.fractions[wave - 1])
    return Stopped.of(plain, rule.ended_at(waves.last_fraction), waves.last_fraction)


def allow_for_stopping(result: OutcomeResult, answers: pd.DataFrame, plan: AnalysisPlan) -> None:
    """Replaces the headlines of `result`, which is the ordinary analysis of `answers`."""
    if not (plan.waves and plan.waves.decisions):
        return

    @cache
    def until(wave: int | None) -> OutcomeResult:
        if wave is None or (within := numbers(answers, WAVE) <= wave).all():
            return result
        return analyse_outcome(answers[within], result.outcome, plan, checked=bool(result.check))

    _adjust(result, until, plan)
    if result.check:
        _adjust(result.check, lambda wave: until(wave).check, plan)


def _adjust(
    result: OutcomeResult, until: Callable[[int | None], OutcomeResult | None], plan: AnalysisPlan
) -> None:
    waves = _waves(plan)
    looks = stopping_rule(plan).ended_at(waves.last_fraction).fractions

    def repeated(test: Estimate | None) -> Estimate | None:
        return test and Repeated(test.estimate, test.se, test.df, looks)

    def own_test(at: int, each: Comparison) -> Comparison | None:
        """The comparison as it stood when its own boundaries stopped it, if it has any."""
        if result.outcome != plan.outcomes[0] or each.against != plan.baseline:
            return None
        then = until(waves.settled_in(each.condition))
        return then.comparisons[at] if then and then.method == result.method else None

    for at, each in enumerate(result.comparisons):
        if (then := own_test(at, each)) and then.headline:
            each.headline = after_stopping(then.headline, plan, each.condition)
            each.in_units = then.in_units and after_stopping(then.in_units, plan, each.condition)
        else:
            each.headline, each.in_units = repeated(each.headline), repeated(each.in_units)
        if each.headline and result.method:
            each.tests[result.method] = each.headline
    add_holm(result)


def _waves(plan: AnalysisPlan) -> Waves:
    assert plan.waves is not None
    return plan.waves

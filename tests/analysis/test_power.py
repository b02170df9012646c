from dataclasses import replace
from decimal import Decimal

import pytest

from analysis.power import Costs, Question, forecast, items_needed
from analysis.simulation import TYPICAL_SHARES, Variances
from evaluation.studies.allocation import block_count

QUESTION = Question(0.16, TYPICAL_SHARES.with_sd(0.95))


def test_with_only_item_variance_it_is_a_paired_t_test():
    # R 4.2.2: power.t.test(n = 20, delta = 0.5, sd = 1, type = "paired", strict = TRUE)$power
    question = Question(0.5, Variances(3, 3, 0, 0.5, 1e-12), conditions=2)
    assert forecast(question, 20).power == pytest.approx(0.5645044, abs=1e-6)


def test_between_raters_with_only_rater_variance_it_is_a_two_sample_test():
    # R 4.2.2: power.t.test(n = 20, delta = 1, sd = 1, strict = TRUE)$power
    question = Question(1, Variances(1, 3, 0, 0, 1e-12), conditions=2, between=True)
    assert forecast(question, 80).power == pytest.approx(0.8689530, abs=1e-6)


def test_the_design_found_is_the_smallest_that_is_enough():
    needed = items_needed(QUESTION, target=0.8, raters=5)
    assert forecast(QUESTION, needed.items - 1).power < 0.8 <= needed.power
    assert needed.people == block_count(items=needed.items, conditions=4, raters=5, block_size=20)
    assert items_needed(replace(QUESTION, difference=0.001), target=0.8, raters=5) is None


def test_cost_is_time_at_the_hourly_pay_with_fees():
    # 200 people for 6 minutes are 20 hours.
    costs = Costs(1200, Decimal(25), seconds_per_trial=12, seconds_to_start=120)
    assert forecast(replace(QUESTION, costs=costs), 200).cost_cents == 20 * 1200 * 1.25


def test_half_foils_halve_the_answers_that_count_but_not_the_cost():
    plain = Question(0.1, Variances(0, 0, 0, 0.1, 1), raters=6)
    found = forecast(replace(plain, foil_share=0.5), 100)
    assert found.se == pytest.approx((2 * (0.1 / 100 + 1 / 300)) ** 0.5)
    assert (found.answers, found.cost_cents) == (2400, forecast(plain, 100).cost_cents)

from dataclasses import astuple, replace
from decimal import Decimal
from itertools import combinations

import numpy as np
import pytest

from analysis.power import Costs, Question, forecast, items_needed, pilot_choice_variances
from analysis.simulation import TYPICAL_SHARES, Variances, layout_of
from evaluation.design.allocation import allocate, block_count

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


def test_choices_between_two_conditions_by_item_are_a_one_sample_test():
    # R 4.2.2: power.t.test(n = 20, delta = 0.1, sd = 0.2, type = "one.sample", strict = TRUE)
    question = Question(0.1, Variances(0, 0, 0, 0.04, 0), conditions=2, block_size=1, pairwise=True)
    assert forecast(question, 20).power == pytest.approx(0.5645044, abs=1e-6)


@pytest.mark.parametrize(("block_size", "between"), [(12, False), (3, False), (12, True)])
def test_the_error_of_choices_is_that_of_simulated_studies(block_size, between):
    parts, pairs = Variances(0, 0, 0.06, 0.03, 0.16), np.array([*combinations(range(4), 2)])
    design = {"raters": 3, "block_size": block_size, "between": between}
    layout = layout_of(allocate(range(48), range(6), seed=0, **design))
    first, second = pairs[layout["condition"]].T
    chance, studies = np.random.default_rng(0), 2000
    values = chance.normal(0, parts.residual**0.5, (len(layout), studies))
    for factor, variance in (("worker", parts.worker_condition), ("item", parts.item_condition)):
        codes = layout[factor].to_numpy()
        tastes = chance.normal(0, (variance / 2) ** 0.5, (codes.max() + 1, 4, studies))
        values += tastes[codes, first] - tastes[codes, second]
    scores = np.linalg.lstsq(np.eye(4)[first] - np.eye(4)[second], values)[0]

    question = Question(0.1, parts, pairwise=True, **design)
    assert forecast(question, 48).se == pytest.approx(np.std(scores[0] - scores[1]), rel=0.06)
    pilot = layout.assign(condition=first, other=second)
    found = [astuple(pilot_choice_variances(pilot.assign(value=v))[0]) for v in values.T[:20]]
    assert np.mean(found, axis=0) == pytest.approx(astuple(parts), abs=0.012)

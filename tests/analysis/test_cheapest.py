from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest

from analysis.cheapest import Limits, offers
from analysis.power import Costs, Question, forecast
from analysis.simulation import TYPICAL_SHARES, layout_of
from evaluation.design.allocation import allocate

PARTS = TYPICAL_SHARES.with_sd(0.95)
QUESTION = Question(0.25, PARTS, conditions=2)


@cache
def by_name(question=QUESTION, **limits):
    return {each.name: each for each in offers(question, target=0.8, limits=Limits(**limits))}


def wave_differences(design, wave, chance, studies):
    """One wave's difference of means in each of many studies that have no true difference."""
    items = range(wave, design.items, design.waves)
    blocks = allocate(items, [0, 1], raters=design.raters, block_size=design.block_size, seed=wave)
    trials = layout_of(blocks).assign(trial=lambda rows: rows.index)
    weights = np.where(trials["condition"], 2, -2) / len(trials)
    terms = {
        ("worker",): PARTS.worker,
        ("item",): PARTS.item,
        ("worker", "condition"): PARTS.worker_condition,
        ("item", "condition"): PARTS.item_condition,
        ("trial",): PARTS.residual,
    }
    differences = np.zeros(studies)
    for columns, variance in terms.items():
        of_groups = np.bincount(trials.groupby(list(columns)).ngroup(), weights)
        differences += of_groups @ chance.normal(0, variance**0.5, (len(of_groups), studies))
    return differences, trials["worker"].nunique()


@pytest.mark.parametrize("name", ["overall", "with_agreement", "in_one_wave"])
def test_simulated_studies_have_the_power_and_cost_of_an_offer(name):
    design, chance = by_name()[name].design, np.random.default_rng(0)
    waves = [wave_differences(design, wave, chance, 3000) for wave in range(design.waves)]
    errors = np.cumsum([each for each, _ in waves], axis=0)
    looks = np.arange(1, design.waves + 1)[:, None]
    z = np.abs(errors + looks * QUESTION.difference) / errors.std(axis=1, keepdims=True)
    rule = replace(QUESTION, waves=design.waves).rule
    succeeds = z >= np.array(rule.success)[:, None]
    stops = succeeds | (z < np.array(rule.futility)[:, None]) | (looks == design.waves)
    last = stops.argmax(axis=0)

    # The simulation knows its standard error, which is worth about a point of power.
    assert 0.785 < succeeds[last, range(len(last))].mean() < 0.84
    assert sum(people for _, people in waves) == design.people
    # Two minutes a person and twelve seconds a trial, at 12.00 an hour and a third in fees.
    full = (120 * design.people + 12 * design.answers) / 3600 * 1200 * 1.333
    assert design.expected_cost_cents == pytest.approx(full * (last + 1).mean() / len(z), rel=0.03)


def test_no_design_of_a_full_grid_is_cheaper():
    found = by_name(items=60, minutes=4, waves=1)["overall"].design
    grid = product(range(1, 9), range(1, 11), range(10, 61, 2))
    designs = [forecast(replace(QUESTION, raters=r, block_size=b), n) for r, b, n in grid]

    assert found.power >= 0.8
    assert found.cost_cents <= min(each.cost_cents for each in designs if each.power >= 0.8)
    assert found.items <= 60
    assert 120 + 12 * found.block_size <= 4 * 60


def test_each_offer_says_what_it_gives_up():
    found = {name: " ".join(each.gives_up) for name, each in by_name().items()}

    assert "agreement between raters cannot be measured" in found["overall"]
    assert "outcomes stay hidden" in found["overall"]
    assert "cannot be measured" not in found["with_agreement"]
    assert "waves" not in found["in_one_wave"]


def test_too_few_items_leave_only_the_offer_of_more():
    assert list(by_name(items=10)) == ["with_more_items"]
    assert not by_name(replace(QUESTION, difference=1e-4))


def test_unpaid_raters_get_the_design_that_paid_ones_would():
    designs = [
        by_name(replace(QUESTION, costs=Costs(hourly_cents=pay)), waves=1)["overall"].design
        for pay in (0, 1200)
    ]
    assert len({(each.items, each.raters, each.block_size) for each in designs}) == 1


def test_a_large_difference_still_has_ten_people_and_room_for_practice():
    large = replace(QUESTION, difference=1.5, costs=Costs(extra_trials=9))
    design = by_name(large, waves=1)["overall"].design

    assert design.block_size + 9 <= design.items
    assert design.people >= 10

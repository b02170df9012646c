import numpy as np
import pytest
from scipy import stats

from analysis.findings import analyse
from analysis.plan import AnalysisPlan, Outcome, Waves
from analysis.simulation import TYPICAL_SHARES, draw_scores, layout_of
from analysis.waves import decide_wave
from evaluation.design.allocation import allocate

PLAIN = AnalysisPlan(
    conditions={"0": "Baseline", "1": "Far better", "2": "Alike"},
    baseline="0",
    outcomes=[Outcome(name=name, title=name, kind="number") for name in ("main", "second")],
)


def test_each_comparison_is_judged_at_its_own_wave_and_other_outcomes_are_widened():
    chance, waves = np.random.default_rng(0), Waves(fractions=[0.5, 1], futility=False)
    plan = PLAIN.model_copy(update={"waves": waves})
    answers = layout_of(
        block
        for items in (range(40), range(40, 80))
        for block in allocate(items, range(3), raters=1, block_size=10, seed=0)
    )
    answers = answers.assign(
        main=draw_scores(answers, TYPICAL_SHARES, chance) + 2 * (answers["condition"] == 1),
        second=draw_scores(answers, TYPICAL_SHARES, chance),
        wave=1 + answers["item"] // 40,
    ).astype({"condition": str})
    first_wave = answers[answers["wave"] == 1]
    for so_far in (first_wave, answers):
        waves.decisions.append(decide_wave(so_far, plan))
    assert [(each.settled, each.stops) for each in waves.decisions] == [
        ({"1": "success"}, False),
        ({"2": "end"}, True),
    ]

    found = analyse(answers, plan).to_json()["outcomes"]
    early, plain = (analyse(each, PLAIN).to_json()["outcomes"] for each in (first_wave, answers))
    # So far beyond the first bound, the study was sure to stop there, and needs no allowance.
    assert found["main"]["1"]["ci95"] == pytest.approx(early["main"]["1"]["ci95"], abs=1e-3)
    assert found["main"]["2"]["se"] == plain["main"]["2"]["se"]
    # The second bound spends the rest of 5% after 1.25% at half-way.
    widened = found["second"]["1"]
    t = (widened["ci95"][1] - widened["estimate"]) / widened["se"]
    bounds = np.array([stats.norm.isf(0.0125 / 2), stats.norm.isf(stats.t.sf(t, widened["df"]))])
    both = stats.multivariate_normal(cov=[[1, 0.5**0.5], [0.5**0.5, 1]])
    assert both.cdf(bounds, lower_limit=-bounds) == pytest.approx(0.95, abs=1e-4)

"""Error rates, coverage and cost of studies in waves, beside a fixed study of the same power.

Simulated raters give five-point ratings. The platform's own code splits the items into waves, deals
each, fits the mixed model after it, decides whether to stop, and allows for that in the result.
The waved design has one rater for each stimulus. The fixed design has the paper's five, and the
fewest items that give it the same predicted power.
"""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import chain, count
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import sem
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from analysis.boundaries import POWER
from analysis.estimates import ALPHA, Estimate, holm
from analysis.outcomes import analyse_outcome
from analysis.plan import AnalysisPlan, Outcome, Waves
from analysis.power import Forecast, Question, forecast
from analysis.simulation import TYPICAL_SHARES, layout_of
from analysis.waves import after_stopping, decide_wave
from benchmarks import ranking_budget
from benchmarks.calibration_studies import chance_for, five_point_answers, on_five_points
from evaluation.design.allocation import allocate
from evaluation.design.waves import seed_of, split_items

# In points. The ratings have an SD of 0.95.
DIFFERENCE = 0.2
# Blocks of 10 give each wave 12 raters. With fewer than 10, a launch warns that its test is rough.
WAVES, BLOCK_SIZE = 6, 10


@cache
def designs(conditions: int) -> tuple[Forecast, Forecast, Forecast]:
    """In waves of whole blocks; then fixed, with five raters and with one."""
    fixed = Question(DIFFERENCE, on_five_points(TYPICAL_SHARES), conditions, block_size=BLOCK_SIZE)
    in_waves, step = replace(fixed, raters=1, waves=WAVES), WAVES * BLOCK_SIZE
    waved = next(f for n in count(step, step) if (f := forecast(in_waves, n)).power >= POWER)
    five, one = (
        next(f for n in count(10) if (f := forecast(asked, n)).power_holm >= waved.power)
        for asked in (fixed, replace(fixed, raters=1))
    )
    return waved, five, one


def _plan(conditions: int) -> AnalysisPlan:
    names = {str(number): str(number) for number in range(conditions)}
    return AnalysisPlan(conditions=names, baseline="0", outcomes=[Outcome(name="value", title="")])


def _answers(design: Forecast, conditions: int, difference: float, seed: int) -> list[pd.DataFrame]:
    """For each wave, the answers up to its end."""
    split = split_items(range(design.items), waves=design.waves, block_size=BLOCK_SIZE, seed=seed)
    deal = partial(allocate, raters=design.raters, block_size=BLOCK_SIZE)
    dealt = [
        list(deal(own, range(conditions), seed=seed_of(seed, n))) for n, own in enumerate(split)
    ]
    chance = chance_for(f"waves {design.waves} {difference}", seed)
    answers = five_point_answers(layout_of(chain(*dealt)), TYPICAL_SHARES, difference, chance)
    answers = answers.astype({"condition": str})
    return [answers[answers["worker"] < end] for end in np.cumsum(list(map(len, dealt)))]


def waved_study(conditions: int, difference: float, seed: int) -> dict[str, float]:
    so_far = _answers(designs(conditions)[0], conditions, difference, seed)
    waves = Waves(fractions=[len(each) / len(so_far[-1]) for each in so_far])
    plan = _plan(conditions).model_copy(update={"waves": waves})
    for answers in so_far:
        waves.decisions.append(decide_wave(answers, plan))
        if waves.decisions[-1].stops:
            break
    last = {name: test for each in waves.decisions for name, test in each.tests.items()}
    plain = {name: Estimate(test.estimate, test.se, test.df) for name, test in last.items()}
    valid = [after_stopping(test, plan, name) for name, test in plain.items()]
    found = [p is not None and p < ALPHA for p in holm([test.p for test in valid])]

    def covering(tests: list[Estimate]) -> float:
        intervals = [test.interval() for test in tests]
        return float(np.mean([low <= difference <= high for low, high in intervals]))

    return {
        "any_found": any(found),
        "found": float(np.mean(found)),
        "answers": len(answers),
        "coverage": covering(valid),
        "plain_coverage": covering(list(plain.values())),
        "estimate": valid[0].estimate,
        "plain_estimate": next(iter(plain.values())).estimate,
    }


def fixed_study(conditions: int, seed: int) -> dict[str, float]:
    [answers], plan = (
        _answers(designs(conditions)[1], conditions, DIFFERENCE, seed),
        _plan(conditions),
    )
    result = analyse_outcome(answers, plan.outcomes[0], plan, only_headline=True)
    adjusted = holm([each.headline.p if each.headline else None for each in result.comparisons])
    return {"found": float(np.mean([p is not None and p < ALPHA for p in adjusted]))}


def _run(study: Callable[[int], dict[str, float]], studies: int, name: str) -> pd.DataFrame:
    seeds = tqdm(range(studies), name, file=sys.stderr, mininterval=10)
    return pd.DataFrame(map(study, seeds), dtype=float)


def measure(studies: int, *, conditions: int = 2) -> dict[str, Any]:
    """`studies` without a difference, as many with it, and a quarter as many fixed ones."""
    waved, five, one = designs(conditions)
    null = _run(partial(waved_study, conditions, 0.0), studies, "no difference")
    real = _run(partial(waved_study, conditions, DIFFERENCE), studies, "the planned difference")
    fixed = _run(partial(fixed_study, conditions), max(2, studies // 4), "fixed")
    both = pd.concat([null, real])
    samples = {
        "false_positive_rate": null["any_found"],
        "power": real["found"],
        "cost_ratio": real["answers"] / five.answers,
        "coverage": both["coverage"],
        "coverage_without_a_difference": null["coverage"],
        "coverage_with_the_difference": real["coverage"],
        "coverage_of_plain_intervals": both["plain_coverage"],
        "cost_ratio_without_a_difference": null["answers"] / five.answers,
        "cost_ratio_against_one_rater": real["answers"] / one.answers,
        "fixed_power": fixed["found"],
    }
    return {
        "simulated": True,
        "studies": studies,
        **{name: round(float(values.mean()), 4) for name, values in samples.items()},
        "margins": {name: round(1.96 * float(sem(values)), 4) for name, values in samples.items()},
        "difference": DIFFERENCE,
        "median_estimate": round(float(real["estimate"].median()), 4),
        "median_plain_estimate": round(float(real["plain_estimate"].median()), 4),
        "predicted_power": round(waved.power, 4),
        "designs": {
            name: {"items": each.items, "raters": each.raters, "most_answers": each.answers}
            for name, each in {"waves": waved, "fixed": five, "fixed_one_rater": one}.items()
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000, help="with and without a difference")
    parser.add_argument("--conditions", type=int, default=2)
    parser.add_argument(
        "--ranking-studies", type=int, default=ranking_budget.STUDIES, help="0 skips the ranking"
    )
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if min(options.studies, options.conditions) < 2 or options.ranking_studies < 0:
        parser.error("give at least two studies and two conditions")
    with threadpool_limits(1):
        result = measure(options.studies, conditions=options.conditions)
        if options.ranking_studies:
            result |= ranking_budget.measure(options.ranking_studies)
    lines = (f"{key}: {value}" for key, value in result.items())
    print(json.dumps(result, indent=2) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()

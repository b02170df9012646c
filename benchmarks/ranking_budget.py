"""What a ranking of 13 simulated systems costs on a budget, against the design of all pairs.

    python -m benchmarks.ranking_budget --json

Each study draws new systems, items and raters. It is run three ways on the same items: with all
pairs, on a budget, and with the same budget spread evenly over the pairs.
"""

import argparse
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri

from analysis.classical import ClusteredFit
from analysis.preference import bradley_terry
from analysis.ranking import sure_orders
from analysis.simulation import TYPICAL_CHOICE_SHARES
from evaluation.design.allocation import allocate, mark_share
from evaluation.design.budgeted_allocation import deal_wave

SYSTEMS = [f"{number:02}" for number in range(13)]
ITEMS, RATERS, BLOCK_SIZE = 69, 3, 20
PAIRS = list(combinations(SYSTEMS, 2))
ALL_ANSWERS = ITEMS * len(PAIRS) * RATERS
# The SD of a study's true scores, in log odds, is drawn evenly from this range.
SPREADS = (0.25, 1.25)
# A wave does not depend on how many follow it, so one run gives every budget on the way.
WAVE_ANSWERS = ALL_ANSWERS // 10
WAVES = (3, 5, 7)
HALF = 5
STUDIES = 400
# Designs that do not depend on the answers are dealt only this many times.
_LAYOUTS = 5
# Between equal systems, the first side wins 55% of the time.
_LEAN = 0.2

Blocks = Iterable[list[tuple[int, Any]]]


@dataclass(frozen=True)
class World:
    """Over all items and raters, choices follow Bradley-Terry with `scores`."""

    scores: np.ndarray
    item_effects: np.ndarray  # (items, systems)
    chance: np.random.Generator

    @classmethod
    def drawn(cls, seed: int) -> "World":
        chance = np.random.default_rng(seed)
        scores = chance.normal(0, chance.uniform(*SPREADS), len(SYSTEMS))
        sd = (TYPICAL_CHOICE_SHARES.item_condition / 2) ** 0.5
        return cls(scores - scores.mean(), chance.normal(0, sd, (ITEMS, len(SYSTEMS))), chance)

    def answer(self, trials: pd.DataFrame) -> pd.DataFrame:
        worker, item = pd.factorize(trials["worker"])[0], trials["item"].to_numpy()
        first, second = (trials[side].to_numpy() for side in ("first", "second"))
        sd = (TYPICAL_CHOICE_SHARES.worker_condition / 2) ** 0.5
        tastes = self.chance.normal(0, sd, (worker.max() + 1, len(SYSTEMS)))
        lead = self._lead(first, second, item) + tastes[worker, first] - tastes[worker, second]
        noise = self.chance.normal(0, TYPICAL_CHOICE_SHARES.residual**0.5, len(trials))
        return trials.assign(value=(lead + noise > 0) * 1.0)

    def _lead(self, first: np.ndarray, second: np.ndarray, item: np.ndarray) -> np.ndarray:
        wins = expit(self.scores[first] - self.scores[second])
        on_item = self.item_effects[item, first] - self.item_effects[item, second]
        return ndtri(wins + _LEAN * wins * (1 - wins)) + on_item

    def on_these_items(self) -> np.ndarray:
        """Each system's net wins in the design of all pairs, if it had endless raters."""
        lead = self._lead(*np.ix_(range(len(SYSTEMS)), range(len(SYSTEMS)), range(ITEMS)))
        wins = ndtr(lead / (1 - TYPICAL_CHOICE_SHARES.item_condition) ** 0.5).mean(axis=2)
        return wins.sum(axis=1) - wins.sum(axis=0)


def _trials(blocks: Blocks, first_worker: int = 0) -> pd.DataFrame:
    rows = [
        (worker, item, *arm, int(arm[0]), int(arm[1]))
        for worker, block in enumerate(blocks, start=first_worker)
        for item, arm in block
    ]
    return pd.DataFrame(rows, columns=["worker", "item", "condition", "other", "first", "second"])


@cache
def _all_pairs(seed: int) -> pd.DataFrame:
    blocks = allocate(range(ITEMS), PAIRS, raters=RATERS, block_size=BLOCK_SIZE, seed=seed)
    return _trials(
        [(item, pair[::-1] if swapped else pair) for item, pair, swapped in block]
        for block in mark_share(blocks, share=0.5)
    )


@cache
def _evenly(seed: int, waves: int) -> pd.DataFrame:
    answers = waves * WAVE_ANSWERS
    return _trials(
        deal_wave(range(ITEMS), SYSTEMS, answers=answers, block_size=BLOCK_SIZE, seed=seed)
    )


def _on_a_budget(world: World, seed: int) -> Iterator[pd.DataFrame]:
    """The choices so far, after each wave."""
    earlier: list[tuple[int, Any]] = []
    choices = None
    for _ in range(max(WAVES)):
        blocks = deal_wave(
            range(ITEMS),
            SYSTEMS,
            answers=WAVE_ANSWERS,
            block_size=BLOCK_SIZE,
            seed=seed,
            earlier=earlier,
            choices=choices,
        )
        choices = pd.concat([choices, world.answer(_trials(blocks, len(earlier)))])
        earlier += [trial for block in blocks for trial in block]
        yield choices


def _measured(world: World, choices: pd.DataFrame, *, intervals: bool) -> dict[str, float]:
    fit, _ = bradley_terry(choices)
    found = np.array([fit.coefficients[name] for name in SYSTEMS])
    return {
        "correlation": _spearman(found, world.on_these_items()),
        "correlation_beyond_the_items": _spearman(found, world.scores),
    } | (_coverage(world, fit) if intervals else {})


def _spearman(found: np.ndarray, true: np.ndarray) -> float:
    return float(np.corrcoef(found.argsort().argsort(), true.argsort().argsort())[0, 1])


def _coverage(world: World, fit: ClusteredFit) -> dict[str, float]:
    true = dict(zip(SYSTEMS, world.scores, strict=True))

    def covers(interval: tuple[float, float], value: float) -> bool:
        return interval[0] <= value <= interval[1]

    scores = [covers(fit.mean(name).interval(), true[name]) for name in SYSTEMS]
    leads = [covers(fit.difference(a, b).interval(), true[a] - true[b]) for a, b in PAIRS]
    return {
        "score_coverage": float(np.mean(scores)),
        "difference_coverage": float(np.mean(leads)),
        "no_sure_order_is_wrong": all(true[a] > true[b] for a, b in sure_orders(fit)),
    }


def one_study(seed: int) -> list[dict[str, Any]]:
    world, layout = World.drawn(seed), seed % _LAYOUTS
    runs = [
        ("budgeted", waves, choices)
        for waves, choices in enumerate(_on_a_budget(world, seed), start=1)
        if waves in WAVES
    ]
    runs.append(("thinned", HALF, world.answer(_evenly(layout, HALF))))
    runs.append(("all_pairs", 10, world.answer(_all_pairs(layout))))
    return [
        {"study": seed, "spread": world.scores.std(ddof=1), "design": design, "share": waves / 10}
        | _measured(world, choices, intervals=waves in (HALF, 10))
        for design, waves, choices in runs
    ]


def cost_ratio(correlations: pd.DataFrame) -> float:
    """The share of the answers at which the budgeted mean correlation reaches that of all pairs.

    Between the budgets that were run, one minus the correlation is taken as a power of the answers.
    """
    if correlations.empty:
        return np.inf
    shortfall: Any = np.log(np.maximum(1 - correlations.mean(), 1e-9))
    budgeted = shortfall["budgeted"]
    slope, level = np.polyfit(np.log(budgeted.index.to_numpy(dtype=float)), budgeted, 1)
    return float(np.exp((shortfall["all_pairs", 1.0] - level) / slope)) if slope < 0 else np.inf


def measure(studies: int = STUDIES) -> dict[str, Any]:
    rows = pd.DataFrame([row for seed in range(studies) for row in one_study(seed)])
    by_study: Any = rows.pivot(index="study", columns=["design", "share"])
    correlations = by_study["correlation"].astype(float)
    # 400 resamples of the studies, less the ten at each end, give a 95% interval.
    again = [
        cost_ratio(correlations.sample(frac=1, replace=True, random_state=seed))
        for seed in range(400)
    ]
    is_close = rows.groupby("study")["spread"].first() < np.mean(SPREADS)
    means = rows.drop(columns=["study", "spread"]).groupby(["design", "share"]).mean().astype(float)
    return {
        "ranking_cost_ratio": _if_finite(cost_ratio(correlations)),
        "ranking": {
            "simulated": True,
            "studies": studies,
            "all_pairs_answers": ALL_ANSWERS,
            "cost_ratio_interval": [_if_finite(end) for end in np.sort(again)[[10, -11]]],
            "cost_ratio_of_close_systems": _if_finite(cost_ratio(correlations[is_close])),
            "cost_ratio_of_distant_systems": _if_finite(cost_ratio(correlations[~is_close])),
            "cost_ratio_beyond_the_items": _if_finite(
                cost_ratio(by_study["correlation_beyond_the_items"].astype(float))
            ),
            "designs": [row.dropna().to_dict() for _, row in means.reset_index().iterrows()],
        },
    }


def _if_finite(ratio: float) -> float | None:
    """A few studies may show no gain from more answers, and so give no ratio."""
    return float(ratio) if np.isfinite(ratio) else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=STUDIES)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    print(json.dumps(measure(options.studies), indent=None if options.json else 2))


if __name__ == "__main__":
    main()

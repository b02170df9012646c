"""How often the analyses of phases, factors and teams find an effect where there is none.

    python -m benchmarks.calibration_designs --json

Each seeded study has 48 items and 48 raters, dealt by the platform's own allocation. Raters and
items differ in their level, and in how they respond to each factor, condition and phase.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd

from analysis.factors import analyse_factors
from analysis.headline import headline_fit
from analysis.plan import Outcome, outcome_answers
from analysis.team import team_accuracy
from evaluation.design.allocation import allocate_in_groups

ITEMS, RATERS = 48, 48
FACTORS = {
    "help": {level: [level + other for other in "xyz"] for level in "ab"},
    "form": {level: [other + level for other in "ab"] for level in "xyz"},
}
PValues = dict[str, float | None]


def _trials(groups: list[list[str]], seed: int) -> pd.DataFrame:
    raters = RATERS // 2 // sum(map(len, groups))
    blocks = allocate_in_groups(range(ITEMS), groups, raters=raters, block_size=24, seed=seed)
    rows = [(worker, *cell) for worker, block in enumerate(blocks) for cell in block]
    return pd.DataFrame(rows, columns=["worker", "item", "condition"])


def _latent(rows: pd.DataFrame, chance: np.random.Generator, *varying: Hashable) -> np.ndarray:
    def effect(sd: float, *columns: Hashable) -> np.ndarray:
        codes = rows.groupby(list(columns)).ngroup().to_numpy()
        return chance.normal(0, sd, codes.max() + 1)[codes]

    total = effect(0.45, "worker") + effect(0.35, "item")
    for column in varying:
        total += effect(0.2, "worker", column) + effect(0.25, "item", column)
    return total + chance.normal(0, 0.8, len(rows))


def factors(seed: int) -> PValues:
    """One factor of two levels between raters, and one of three within."""
    rows = _trials(list(FACTORS["help"].values()), seed)
    rows = rows.assign(help=rows["condition"].str[0], form=rows["condition"].str[1])
    latent = _latent(rows, np.random.default_rng(seed), "help", "form", "condition")
    rows["rating"] = np.clip(np.round(3.5 + latent), 1, 5)
    effects = analyse_factors(rows, Outcome(name="rating", title="Rating"), FACTORS).effects
    return {effect.name: effect.p for effect in effects}


def phases(seed: int) -> PValues:
    """Two conditions between raters, who answer twice. The model is right half the time."""
    chance, once = np.random.default_rng(seed), _trials([["a"], ["b"]], seed)
    rows = pd.concat([once.assign(advised=0), once.assign(advised=1)], ignore_index=True)
    rows["correct"] = (_latent(rows, chance, "condition", "advised") > 0).astype(float)
    rows["advice_right"] = chance.integers(0, 2, ITEMS)[rows["item"]]
    change = Outcome(name="correct", title="Change", where={"advised": 1}, minus={"advised": 0})
    fit, _ = headline_fit(outcome_answers(rows, change).reset_index(drop=True))
    team = team_accuracy(rows, ["a"])["a"]
    return {
        "change": fit.difference("b", "a").p,
        "team_over_model": team.over_model.p if team.over_model else None,
        "team_over_person": team.over_person.p if team.over_person else None,
    }


def rates(study: Callable[[int], PValues], count: int) -> dict[str, dict[str, float]]:
    found = defaultdict(list)
    for seed in range(count):
        for name, p in study(seed).items():
            if p is not None:
                found[name].append(p < 0.05)
    return {
        name: {"rate": round(float(np.mean(each)), 4), "untested": count - len(each)}
        for name, each in found.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=500)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    result = {"simulated": True, "studies": options.studies}
    result |= rates(factors, options.studies) | rates(phases, options.studies)
    print(json.dumps(result, indent=None if options.json else 2))


if __name__ == "__main__":
    main()

"""Small made-up ratings. reference.R records what R makes of them in reference.json.

To renew it: python -m tests.analysis.generated FOLDER && Rscript tests/analysis/reference.R FOLDER
"""

import random
import sys
from collections import defaultdict
from itertools import permutations
from pathlib import Path

import pandas as pd

CONDITIONS = ["a", "b", "c"]


def _effects(chance):
    # Only random() is promised to give the same numbers in every Python.
    def normal():
        return sum(chance.random() for _ in range(12)) - 6

    return defaultdict(normal), normal


def ratings(*, workers=14, items=18, between=False, interaction=0.5, seed=1):
    """Unbalanced ratings from 1 to 7, in which some raters repeat a trial."""
    chance = random.Random(seed)
    effect, normal = _effects(chance)
    rows = []
    for item in range(items):
        for _ in range(11):
            worker = int(workers * chance.random() ** 1.5)
            condition = worker % 3 if between else int(3 * chance.random())
            score = 4 + 0.4 * condition + 0.7 * effect["w", worker] + 0.6 * effect["i", item]
            score += interaction * (effect["w", worker, condition] + effect["i", item, condition])
            value = min(7, max(1, round(score + 0.7 * normal())))
            rows.append((f"w{worker}", f"i{item}", CONDITIONS[condition], float(value)))
    return pd.DataFrame(rows, columns=["worker", "item", "condition", "value"])


def choices():
    chance = random.Random(2)
    effect, normal = _effects(chance)
    rows = []
    for item in range(25):
        for first, second in permutations(range(3), 2):
            worker = int(12 * chance.random())
            lead = 0.4 * (first - second) + 0.5 * (effect[worker, first] - effect[worker, second])
            sides = CONDITIONS[first], CONDITIONS[second]
            rows.append((f"w{worker}", f"i{item}", *sides, float(lead + normal() > 0)))
    return pd.DataFrame(rows, columns=["worker", "item", "condition", "other", "value"])


def tied_choices():
    """With ties, and with "c" seldom shown first."""
    answers = choices()
    answers.loc[answers.index % 5 == 0, "value"] = 0.5
    answers.loc[answers.index % 7 == 0, "value"] = 1.0
    return answers[(answers["condition"] != "c") | (answers.index % 4 == 0)]


def judged():
    """A person's rating of each of 1,000 items, and that of a judge who is a point too kind."""
    chance = random.Random(3)
    _, normal = _effects(chance)
    rows = [(f"i{item}", 3 + (true := normal()), 4 + true + 0.6 * normal()) for item in range(1000)]
    return pd.DataFrame(rows, columns=["item", "value", "verdict"]).assign(condition="a")


SETS = {
    "crossed": ratings,
    "many_raters": lambda: ratings(workers=40, items=12, seed=5),
    "singular": lambda: ratings(interaction=0, seed=4),
    "between": lambda: ratings(workers=18, between=True),
    "choices": choices,
    "tied_choices": tied_choices,
}

if __name__ == "__main__":
    for name, make in SETS.items():
        make().to_csv(Path(sys.argv[1], f"{name}.csv"), index=False)

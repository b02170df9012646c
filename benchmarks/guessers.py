"""How often the flag `unrelated` finds a rater who guesses, and how often it names another.

It takes the folder that `benchmarks.replay` takes. In each round a tenth of the real raters are
turned into guessers, by shuffling each one's answers among their own trials.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.consensus import unrelated_raters
from analysis.plan import TIE, Outcome

SCALES = ("informativeness", "naturalness", "quality")


def _measure(answers: pd.DataFrame, outcomes: list[Outcome], rounds: int) -> dict[str, float]:
    chance, workers = np.random.default_rng(0), answers["worker"].unique()
    columns, count = [outcome.source for outcome in outcomes], max(1, len(workers) // 10)
    found = others = 0
    for _ in range(rounds):
        guessers, mixed = set(chance.choice(workers, count, replace=False)), answers.copy()
        for worker in sorted(guessers):
            own = mixed["worker"] == worker
            mixed.loc[own, columns] = chance.permutation(mixed.loc[own, columns].to_numpy())
        flagged = set(unrelated_raters(mixed, outcomes))
        found, others = found + len(flagged & guessers), others + len(flagged - guessers)
    return {
        "raters": len(workers),
        "median_trials": float(answers.groupby("worker").size().median()),
        "flagged_as_published": len(unrelated_raters(answers, outcomes)),
        "guessers_flagged": found / (rounds * count),
        "others_flagged": others / (rounds * (len(workers) - count)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    ratings = pd.read_csv(options.folder / "restaurant_ratings.csv.gz")
    pairs = pd.read_csv(options.folder / "paraphrase_pairs.csv.gz")
    pairs = pairs.rename(columns={"first": "condition", "second": "other"})
    pairs["chosen"] = pairs["choice"].map({"first": 1, "second": 0, "tie": TIE})
    scales = [Outcome(name=name, title=name) for name in SCALES]
    choice = Outcome(name="chosen", title="Choice", kind="preference")
    results = {
        "restaurants": _measure(ratings, scales, options.rounds),
        "paraphrases": _measure(pairs, [choice], options.rounds),
    }
    print(json.dumps(results, indent=None if options.json else 2))


if __name__ == "__main__":
    main()

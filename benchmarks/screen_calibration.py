"""How often the analyses of spans and rankings find a difference where there is none.

Every study is simulated and seeded. It has 4 conditions and 40 items, and is dealt as the platform
deals it. Raters and items differ, and interact with condition. Each screen has a mood of its own,
and raters favour what they see first.
"""

import argparse
import json
import sys

import numpy as np
import pandas as pd
from tqdm import tqdm

from analysis.estimates import ALPHA, Untestable
from analysis.plan import Outcome, outcome_answers
from analysis.preference import bradley_terry
from analysis.together import within_screens
from benchmarks.calibration import summarised
from benchmarks.calibration_studies import CONDITIONS, Verdicts, chance_for, verdicts
from evaluation.design.allocation import allocate
from evaluation.design.counterbalancing import counterbalanced
from evaluation.design.study import Design

ITEMS, BLOCK_SIZE = 40, 8
SHARED_SD, INTERACTION_SD, NOISE_SD, LEAD_PER_PLACE = 0.4, 0.35, 0.8, 0.15
_SPANS = {"kind": "spans", "categories": ["Minor", "Major"], "weights": [1, 5], "missing": True}
# The question, the outputs on a screen, and the raters for each set of them.
CASES: dict[str, tuple[dict, int, int]] = {
    "spans": (_SPANS, 1, 2),
    "ranking": ({"kind": "ranking"}, 4, 8),
    "ranking_3_of_4": ({"kind": "ranking"}, 3, 2),
    "scores": ({"kind": "scores"}, 4, 8),
    "best_worst": ({"kind": "best_worst"}, 4, 8),
}


def design_of(case: str) -> Design:
    question, sides, raters = CASES[case]
    return Design.model_validate(
        {
            **({"task": "ranking", "at_once": sides} if sides > 1 else {"task": "rating"}),
            "conditions": list(map(str, range(CONDITIONS))),
            "raters": raters,
            "show": [{"column": "output"}],
            "questions": [{"name": "it", "text": "?", **question}],
        }
    )


def null_answers(case: str, design: Design, seed: int) -> pd.DataFrame:
    chance, arms = chance_for(case, seed), design.arms(design.conditions)
    dealt = allocate(range(ITEMS), arms, raters=design.raters, block_size=BLOCK_SIZE, seed=seed)
    rows = [
        (worker, position, item, place, int(name))
        for worker, block in enumerate(counterbalanced(dealt))
        for position, (item, arm) in enumerate(block)
        for place, name in enumerate(arm)
    ]
    worker, position, item, place, condition = np.array(rows).T

    def tastes(of: np.ndarray) -> np.ndarray:
        own = chance.normal(0, INTERACTION_SD, (of.max() + 1, CONDITIONS))
        return chance.normal(0, SHARED_SD, of.max() + 1)[of] + own[of, condition]

    merit = tastes(worker) + tastes(item) - LEAD_PER_PLACE * place
    screens = (merit + chance.normal(0, NOISE_SD, len(rows))).reshape(-1, design.sides)
    screens += chance.normal(0, SHARED_SD, (len(screens), 1))
    columns = {"worker": worker, "block": worker, "position": position, "item": item}
    given = _answers(design.questions[0].kind, screens, chance).ravel().astype(float)
    return pd.DataFrame(columns).assign(place=place, condition=condition.astype(str), q_it=given)


def _answers(kind: str, merit: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    """As they are exported. `merit` has a row for each screen."""
    if kind == "spans":
        minor, major = (chance.poisson(usual * np.exp(-merit / 2)) for usual in (1, 0.4))
        return minor + 5 * major
    if kind == "scores":  # Magnitude estimates are ratios to a reference, and so are skewed.
        return np.round(100 * np.exp(merit / 2))
    ranks = (-merit).argsort().argsort() + 1
    return ranks if kind == "ranking" else (ranks == 1) * 1 - (ranks == merit.shape[1])


def rejections(answers: pd.DataFrame, design: Design, outcome: Outcome) -> Verdicts:
    rows = outcome_answers(answers, outcome).reset_index(drop=True)
    if not outcome.together:
        return verdicts(rows)
    try:
        fit, _ = (bradley_terry if outcome.kind == "preference" else within_screens)(rows)
        return [fit.difference(name, "0").p < ALPHA for name in design.conditions[1:]]
    except Untestable:
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=500)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--json", action="store_true")
    options, rates = parser.parse_args(), {}
    for case in options.only:
        design = design_of(case)
        seeds = tqdm(range(options.studies), case, file=sys.stderr, mininterval=10)
        studies = [null_answers(case, design, seed) for seed in seeds]
        for outcome in (each for each in design.outcomes if each.together or each.spans):
            name = f"{case}: {outcome.title.partition(':')[0].lower()}"
            rates[name] = summarised([rejections(each, design, outcome) for each in studies])
            if not options.json:
                print(name, rates[name], flush=True)
    if options.json:
        print(json.dumps({"simulated": True, "false_positive_rates": rates}, indent=2))


if __name__ == "__main__":
    main()

"""How often the analyses of spans and rankings find a difference where there is none.

Every study is simulated and seeded. It has 4 conditions and 40 items, and is dealt as the platform
deals it. Raters and items differ, and interact with condition. Each screen has a mood of its own,
and raters favour what they see first. The answers go through the questions' own code.
"""

import argparse
import json
import random
import sys

import numpy as np
import pandas as pd
from django.utils.datastructures import MultiValueDict
from markupsafe import Markup
from scipy.special import ndtr
from tqdm import tqdm

from analysis.estimates import ALPHA, Untestable
from analysis.plan import Outcome, outcome_answers
from analysis.preference import bradley_terry
from analysis.together import within_screens
from benchmarks.calibration import summarised
from benchmarks.calibration_studies import CONDITIONS, Verdicts, chance_for, verdicts
from evaluation.design.allocation import allocate
from evaluation.design.counterbalancing import counterbalanced
from evaluation.design.questions.base import Prompt
from evaluation.design.study import Design

ITEMS, BLOCK_SIZE = 40, 8
SHARED_SD, INTERACTION_SD, NOISE_SD, LEAD_PER_PLACE = 0.4, 0.35, 0.8, 0.15
TEXT = "Each of these words could be marked as an error"
_SPANS = {"kind": "spans", "categories": ["Minor", "Major"], "weights": [1, 5], "missing": True}
# The question, the outputs on a screen, and the raters for each set of them.
CASES = {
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
    chance, picks, [question] = chance_for(case, seed), random.Random(seed), design.questions
    arms = design.arms(design.conditions)
    dealt = allocate(range(ITEMS), arms, raters=design.raters, block_size=BLOCK_SIZE, seed=seed)
    prompt = Prompt("q_it", question, Markup(), design.words, (), "ABCD"[: design.sides], TEXT)

    def tastes() -> np.ndarray:
        return chance.normal(0, SHARED_SD) + chance.normal(0, INTERACTION_SD, CONDITIONS)

    of_items, rows, values = [tastes() for _ in range(ITEMS)], [], []
    for worker, block in enumerate(counterbalanced(dealt)):
        of_rater = tastes()
        for position, (item, arm) in enumerate(block):
            merit = (of_rater + of_items[item])[list(map(int, arm))] + chance.normal(0, SHARED_SD)
            merit += chance.normal(0, NOISE_SD, len(arm)) - LEAD_PER_PLACE * np.arange(len(arm))
            fields = question.simulate(prompt, ndtr(merit).tolist(), picks)
            value = question.read(prompt, MultiValueDict({k: [str(v)] for k, v in fields.items()}))
            values += value if question.per_output else [value]
            rows += [(worker, worker, position, item, *side) for side in enumerate(arm)]
    columns = ["worker", "block", "position", "item", "place", "condition"]
    return pd.DataFrame(rows, columns=columns).assign(**question.columns("q_it", values))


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

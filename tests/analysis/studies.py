"""Made-up answers to each task, in the columns of a study's export."""

import numpy as np
import pandas as pd

from analysis import presets
from analysis.plan import Outcome
from analysis.simulation import TYPICAL_SHARES, draw_scores, layout_of
from evaluation.design.allocation import allocate

AWKWARD_NAMES = ["=1+1", "50%_a&b", "<b>", '🚀東京é $x^2$ #let "NA"']


def task_answers(task, names=("a", "b", "c"), items=24, raters=3, between=False):
    """Later conditions are better. Half of verification's trials are foils."""
    chance = np.random.default_rng(0)
    blocks = allocate(
        range(items), range(len(names)), raters=raters, block_size=12, seed=0, between=between
    )
    layout = layout_of(blocks)
    rank, size = layout["condition"], len(layout)

    def score(gain):
        return draw_scores(layout, TYPICAL_SHARES, chance) + gain * rank

    right = score(0.3) > -0.5
    foil, advice_right = chance.random(size) < 0.5, layout["item"] % 3 > 0
    other = (rank + chance.integers(1, len(names), size)) % len(names)
    columns = {
        "verification": {"pred": right != foil, "foil": foil},
        "simulation": {"correct": right},
        "decision": {
            "correct": right,
            "advice_right": advice_right,
            "followed": right == advice_right,
        },
        "preference": {"other": other.map(names.__getitem__), "first_chosen": score(0.4) > 0.4},
    }
    return pd.DataFrame(
        {
            "worker": "w" + layout["worker"].astype(str),
            "item": "i" + layout["item"].astype(str),
            "condition": rank.map(names.__getitem__),
            "status": "completed",
            "true_topic": layout["item"].map(lambda item: ["-x", "Music"][item % 2]),
            "band": layout["item"].map(lambda item: "high" if item < items / 2 else "low"),
            "conf": np.clip(np.round(3 + score(0.3) + 0.5 * right), 1, 5),
            "time": np.exp(2 + 0.5 * score(0)),
            "q_clear": np.round(score(0.2)),
            **columns[task],
        }
    )


def task_plan(task, names=("a", "b", "c"), **settings):
    return presets.task_plan(
        task,
        conditions={name: name for name in names},
        baseline=names[0],
        outcomes=[*presets.task_outcomes(task), Outcome(name="q_clear", title="Clarity")],
        **settings,
    )

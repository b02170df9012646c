"""Whether a design can spend a budget of answers on the pairs that are in doubt."""

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evaluation.design.study import Design

USUAL_WAVES = 5


def check_budget(design: "Design") -> None:
    if not design.answer_budget:
        return
    if design.preset.sides != 2:
        raise ValueError(f"A {design.task} study shows no pairs, so it takes no answer_budget")
    if design.waves == 1:
        raise ValueError(f"answer_budget needs at least two waves. {USUAL_WAVES} are usual")
    if design.between:
        raise ValueError("answer_budget gives each person several pairs, so not between = true")
    if len(design.analysed_phases) > 1 or design.page_column:
        raise ValueError("answer_budget needs one analysed phase, whose items are not grouped")
    if not design.outcomes[0].is_choice:
        raise ValueError("answer_budget needs a main_outcome that is a choice between the sides")
    if len(design.conditions) == 2:
        raise ValueError("answer_budget chooses among pairs, so it needs three conditions or more")
    pairs = math.comb(len(design.conditions), 2)
    if design.answer_budget < (least := max(1, pairs) * design.waves):
        raise ValueError(
            f"answer_budget must be at least {least:,}, so that the first of {design.waves} waves "
            "can show every pair"
        )

import pandas as pd

from analysis.presets import PREFERENCE
from evaluation.design.presets.base import Check, Preset
from evaluation.design.questions.side import Side, first_chosen


class Preference(Preset):
    title = "Pairwise preference"
    description = "Which of two explanations or outputs is better?"
    asked = "chose the better of two explanations, whose sides were counterbalanced"
    asked_on_own_screen = "chose the better of two outputs, whose sides were counterbalanced"
    field = "side"
    kind = Side
    outcomes = (PREFERENCE,)
    sides = 2
    unit = "pair of conditions"
    needs_labels = False
    wording = {
        "instructions": "A computer model gave each document a label. You will see two "
        "explanations of its choice. Tell us which is better.",
        "introduction": "Here are two explanations of a model's label for a document.",
        "explanation": "Explanation",
        "label": "The model's label",
        "question": "Which explanation is better?",
    }
    own_screen_wording = {
        "instructions": "Each page shows two options, A and B, in a random order. Go through "
        "both, then answer:\n\n{questions}\n\nWe want your own view.",
        "question": "Which is better?",
    }

    def check(self, label: str, other: str, *, turned: bool) -> Check:
        if turned:
            return Check(label, [other, label], "second")
        return Check(label, [label, other], "first")

    def score(self, answers: pd.DataFrame) -> dict[str, pd.Series]:
        chosen = first_chosen(answers["choice"])
        # A win is written as 1, not as 1.0, whether or not there is a tie beside it.
        written = [value if value % 1 else int(value) for value in chosen]
        return {"other": answers["other"], "first_chosen": pd.Series(written, dtype=object)}

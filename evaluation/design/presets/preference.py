from collections.abc import Mapping, Sequence
from itertools import combinations

import pandas as pd

from evaluation.design.presets.base import Check, TaskType


class Preference(TaskType):
    title = "Pairwise preference"
    description = "Which of two explanations is better?"
    field = "side"
    outcomes = ("preference",)
    wording = {
        "instructions": "A computer model gave each document a label. You will see two "
        "explanations of its choice. Tell us which is better.",
        "introduction": "Here are two explanations of a model's label for a document.",
        "explanation": "Explanation",
        "label": "The model's label",
        "question": "Which explanation is better?",
    }

    def arms(self, conditions: Sequence[str]) -> list[tuple[str, ...]]:
        return list(combinations(conditions, 2))

    def options(self, words: Mapping[str, str], labels: Sequence[str]) -> list[tuple[str, str]]:
        return [("first", words["first"]), ("second", words["second"])]

    def right_answer(self, *, shown: str, predicted: str, true: str) -> str:
        return ""

    def check(self, label: str, other: str, *, turned: bool) -> Check:
        if turned:
            return Check(label, [other, label], "second")
        return Check(label, [label, other], "first")

    def score(self, answers: pd.DataFrame) -> dict[str, pd.Series]:
        return {
            "other": answers["other"],
            "first_chosen": (answers["choice"] == "first").astype(int),
        }

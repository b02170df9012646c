import pandas as pd

from evaluation.design.presets.base import TaskType


class Decision(TaskType):
    title = "Decision with AI advice"
    description = "Which label is right? The model advises, and is sometimes wrong."
    field = "label"
    outcomes = ("correct", "over_reliance", "under_reliance", "conf", "time")
    needs_true_labels = True
    wording = {
        "instructions": "Choose the right label for each document. A computer model gives you "
        "its advice. It is sometimes wrong, so the decision is yours.",
        "introduction": "A model advises you about a document.",
        "explanation": "The model's explanation",
        "label": "The model's advice",
        "question": "Which label is right for the document?",
    }

    def right_answer(self, *, shown: str, predicted: str, true: str) -> str:
        return true

    def score(self, answers: pd.DataFrame) -> dict[str, pd.Series]:
        choice, advice, truth = answers["choice"], answers["predicted"], answers["true_topic"]
        return {
            "choice": choice,
            "correct": (choice == truth).astype(int),
            "advice_right": (advice == truth).astype(int),
            "followed": (choice == advice).astype(int),
        }

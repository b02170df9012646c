import pandas as pd

from analysis.presets import ACCURACY, OVER_RELIANCE, UNDER_RELIANCE
from evaluation.design.presets.base import Preset


class Decision(Preset):
    title = "Decision with AI advice"
    description = "Which label is right? The model advises, and is sometimes wrong."
    asked = "labelled a document with a model's advice and its explanation"
    asked_on_own_screen = "labelled each case, with a model's advice where it was shown"
    field = "label"
    outcomes = (ACCURACY, OVER_RELIANCE, UNDER_RELIANCE)
    needs_true_labels = True
    wording = {
        "instructions": "Choose the right label for each document. A computer model gives you "
        "its advice. It is sometimes wrong, so the decision is yours.",
        "introduction": "A model advises you about a document.",
        "explanation": "The model's explanation",
        "label": "The model's advice",
        "question": "Which label is right for the document?",
    }
    own_screen_wording = {
        "instructions": "Choose the right label for each case. Where a computer model gives its "
        "advice, it is sometimes wrong, so the decision is yours.",
        "question": "Which label is right?",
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

import pandas as pd

from analysis.presets import ACCURACY
from evaluation.design.presets.base import Preset


class Simulation(Preset):
    title = "Forward simulation"
    description = "Which label did the model give?"
    asked = "chose, from an explanation, the label that the model had given"
    field = "label"
    outcomes = (ACCURACY,)
    shows_label = False
    wording = {
        "instructions": "A computer model gave each document a label, and explained why. Tell us "
        "which label you think it gave, even if you would choose another yourself.",
        "introduction": "A model gave a document a label, for the reason below.",
        "explanation": "The model's explanation",
        "label": "The model's label",
        "question": "Which label did the model give?",
    }
    unexplained_wording = {"introduction": "A model gave a document a label."}
    own_screen_wording = {
        "instructions": "A computer model gave each case a label. Tell us which label you think "
        "it gave, even if you would choose another yourself.",
    }

    def right_answer(self, *, shown: str, predicted: str, true: str) -> str:
        return predicted

    def score(self, answers: pd.DataFrame) -> dict[str, pd.Series]:
        choice = answers["choice"]
        return {"choice": choice, "correct": (choice == answers["predicted"]).astype(int)}

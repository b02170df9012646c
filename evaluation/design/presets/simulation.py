import pandas as pd

from evaluation.design.presets.base import TaskType


class Simulation(TaskType):
    title = "Forward simulation"
    description = "Which label did the model give?"
    field = "label"
    outcomes = ("correct", "conf", "time")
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

    def right_answer(self, *, shown: str, predicted: str, true: str) -> str:
        return predicted

    def score(self, answers: pd.DataFrame) -> dict[str, pd.Series]:
        choice = answers["choice"]
        return {"choice": choice, "correct": (choice == answers["predicted"]).astype(int)}

from collections.abc import Mapping, Sequence

import pandas as pd

from evaluation.design.presets.base import Check, TaskType


class Verification(TaskType):
    title = "Verification"
    description = "Does this topic fit this explanation? The KW-ATTN paper's task."
    field = "fits"
    outcomes = ("conf", "pred", "time")
    shows_document = False
    takes_foils = True
    # The question is that of the paper's Figure 3.
    wording = {
        "instructions": "Each page shows a short description of a document, and a topic. Tell us "
        "whether you would give the document that topic, and how confident you are.",
        "introduction": "Below is a descriptor for a document.",
        "explanation": "Descriptor",
        "label": "Topic",
        "question": "Given this descriptor, would you assign topic {label} to the document?",
    }
    unexplained_wording = {
        "introduction": "There is no descriptor for this document.",
        "question": "Would you assign topic {label} to the document?",
    }

    def options(self, words: Mapping[str, str], labels: Sequence[str]) -> list[tuple[str, str]]:
        return [("yes", words["yes"]), ("no", words["no"])]

    def right_answer(self, *, shown: str, predicted: str, true: str) -> str:
        return "yes" if shown == predicted else "no"

    def check(self, label: str, other: str, *, turned: bool) -> Check:
        return Check(other, [label], "no") if turned else Check(label, [label], "yes")

    def score(self, answers: pd.DataFrame) -> dict[str, pd.Series]:
        return {
            "pred": (answers["choice"] == "yes").astype(int),
            "foil": answers["topic"] != answers["predicted"],
        }

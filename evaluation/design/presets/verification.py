import pandas as pd

from analysis.presets import PRED
from evaluation.design.presets.base import Check, Preset
from evaluation.design.questions.base import Prompt
from evaluation.design.questions.choice import Choice


class YesOrNo(Choice):
    uses = ()

    def choices(self, prompt: Prompt) -> list[tuple[str, str]]:
        return [(value, prompt.words[value]) for value in ("yes", "no")]


class Verification(Preset):
    title = "Verification"
    description = "Does this topic fit this explanation? The KW-ATTN paper's task."
    asked = "said whether a topic fitted an explanation"
    field = "fits"
    kind = YesOrNo
    outcomes = (PRED,)
    main_outcome = "conf"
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
    own_screen_wording = {
        "instructions": "Each page shows a case and a label. Tell us whether the label fits.",
        "label": "Label",
        "question": "Does the label {label} fit?",
    }

    def right_answer(self, *, shown: str, predicted: str, true: str) -> str:
        return "yes" if shown == predicted else "no"

    def check(self, label: str, other: str, *, turned: bool) -> Check:
        return Check(other, [label], "no") if turned else Check(label, [label], "yes")

    def score(self, answers: pd.DataFrame) -> dict[str, pd.Series]:
        return {
            "pred": (answers["choice"] == "yes").astype(int),
            "foil": answers["topic"] != answers["predicted"],
        }

from collections.abc import Mapping

from evaluation.design.presets.base import Preset


class Rating(Preset):
    title = "Rating"
    description = "Your own questions about each output: summaries, translations, answers or code."
    asked = "judged one output at a time"
    shows_label = False
    needs_labels = False
    needs_own_screen = True
    usual_question: Mapping[str, str] = {
        "name": "quality",
        "text": "How good is this overall?",
        "low": "Very poor",
        "high": "Very good",
    }
    wording = {
        "instructions": "Each page shows one case. Go through all of it, then answer:\n\n"
        "{questions}\n\nJudge each case by itself. We want your own view.",
        "introduction": "",
        "explanation": "Output",
        "label": "Label",
        "question": "",
    }

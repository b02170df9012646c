"""What a researcher should know before launching."""

from collections import defaultdict
from itertools import combinations

from evaluation.models import Condition, Study, Training
from evaluation.studies.launch import study_stimuli

MOSTLY = 0.5


def launch_warnings(study: Study) -> list[str]:
    warnings = _lookalike_conditions(study)
    if study.explanations.training:
        warnings += collapse_warnings(study.explanations.training)
    return warnings


def collapse_warnings(training: Training) -> list[str]:
    return [
        f"{model}'s balancing weight p has collapsed: KW-replacement replaces "
        f"{model.balance['replaced_share']:.0%} of the tagged words shown, so its explanations "
        "do not weigh each word against its concept. "
        + ("Try a larger corpus." if training.preset == "best" else "Try the best preset.")
        for model in training.trained.all()
        if model.balance and model.balance["collapsed"]
    ]


def _lookalike_conditions(study: Study) -> list[str]:
    shown: dict[Condition, dict[int, str]] = defaultdict(dict)
    for stimulus in study_stimuli(study):
        shown[stimulus.condition][stimulus.item_id] = str(stimulus)
    warnings = []
    for first, second in combinations(shown, 2):
        same = len(shown[first].items() & shown[second].items()) / len(shown[first])
        if same > MOSTLY:
            warnings.append(
                f"{first} and {second} show the same text for {same:.0%} of the items, so raters "
                "cannot tell them apart there. Consider leaving one of them out."
            )
    return warnings

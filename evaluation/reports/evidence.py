"""Each person's flags with their evidence, among them the one that takes everybody's answers."""

from analysis.consensus import Unrelated, unrelated_raters
from evaluation.design.flags import FLAGS
from evaluation.models import Participation, Study
from evaluation.reports.answer_frame import answer_frame

State = Participation.State
_FINISHED = (State.COMPLETED, State.SURPLUS, State.EXCLUDED)


def unrelated_people(study: Study) -> dict[str, Unrelated]:
    """By pseudonym. It is worked out on each call, since every new finisher can change it.

    It says nothing about the conditions, so it is not a look at the results.
    """
    if not study.records_signs:
        return {}
    answers = answer_frame(study)
    return unrelated_raters(answers[answers["status"].isin(_FINISHED)], study.design.outcomes)


def flag_evidence(participation: Participation, unrelated: dict[str, Unrelated]) -> dict[str, str]:
    """By flag. A sitting that an earlier release stored has flags without evidence."""
    found = {flag: participation.evidence.get(flag, "") for flag in participation.flags}
    if participation.state in _FINISHED and (
        own := unrelated.get(participation.participant.pseudonym)
    ):
        found["unrelated"] = (
            f"On {own.trials} trials that others answered too, their answers correlate "
            f"{own.correlation:.2f} with the others'. The median rater's correlate {own.usual:.2f}."
        )
    return {flag: found[flag] for flag in FLAGS if flag in found}

"""How many of a phase's answers were right: to pass it, or to tell the person."""

from evaluation.collection.forms import verdicts
from evaluation.collection.sittings import Sitting, Step
from evaluation.models import Participation, Trial

_COUNTED = (Trial.Role.REAL, Trial.Role.EXAMPLE)


def phase_score(participation: Participation, sitting: Sitting, phase: int) -> dict[str, int]:
    """`right_NAME` for each question, `right` for the first, and the `total` of trials."""
    given = dict(participation.answers.values_list("trial", "values"))
    trials = [
        trial
        for step in sitting.steps
        if step.page == "trial"
        for trial in step.trials
        if trial.phase == phase and trial.role in _COUNTED and trial.id in given
    ]
    right = [
        prompt.field
        for trial in trials
        for prompt, is_right in verdicts(sitting.study, trial, given[trial.id])
        if is_right
    ]
    asked = sitting.study.design.screens[phase].questions
    score = {f"right_{question.name}": right.count(field) for field, question in asked.items()}
    return score | {"right": right.count(next(iter(asked))), "total": len(trials)}


def told_score(participation: Participation, sitting: Sitting, step: Step) -> dict[str, int]:
    """Empty unless the step's text gives it."""
    if not (step.questionnaire and step.questionnaire.tells_score):
        return {}
    return phase_score(participation, sitting, sitting.study.design.analysed_phases[-1])


def fails_pass_mark(participation: Participation, sitting: Sitting, step: Step) -> bool:
    if not (step.pass_mark and step.trial):
        return False
    return phase_score(participation, sitting, step.trial.phase)["right"] < step.pass_mark

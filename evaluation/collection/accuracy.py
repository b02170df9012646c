"""The bonus that a person has earned by their right answers."""

from evaluation.collection.sittings import stored_trials
from evaluation.design.study import Design
from evaluation.models import Participation, Trial


def earned_bonus(participation: Participation, design: Design) -> int:
    """In cents. Only real trials of the last analysed phase count, and one not reached is wrong."""
    if not design.bonus:
        return 0
    preset, given = design.preset, dict(participation.answers.values_list("trial", "values"))
    verdicts = [
        given.get(pk, {}).get(preset.field) == trial.right_answer(preset)
        for pk, trial in stored_trials(participation.block_id)
        if trial.item and (trial.role, trial.phase) == (Trial.Role.REAL, design.analysed_phases[-1])
    ]
    return design.bonus.earned(sum(verdicts), len(verdicts))

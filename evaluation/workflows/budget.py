"""The next wave of a study on a budget, which depends on the choices so far."""

from itertools import groupby

import pandas as pd

from analysis.plan import outcome_answers
from evaluation.design.presets.base import Arm
from evaluation.models import Item, Study, Trial, TrialStimulus
from evaluation.studies.materials import load_materials
from evaluation.studies.planning import PlannedTrial, Planner


def budgeted_blocks(study: Study, answers: pd.DataFrame) -> list[list[PlannedTrial]]:
    design, materials = study.design, load_materials(study)
    choices = outcome_answers(answers, design.outcomes[0]).dropna(subset="value")
    earlier = _dealt_so_far(study, {item.pk: item for item in materials.real})
    return list(Planner(design, materials).budgeted_wave(study.wave + 1, earlier, choices))


def _dealt_so_far(study: Study, items: dict[int, Item]) -> list[tuple[Item, Arm]]:
    """Without any blocks of the next wave that an interrupted job has stored."""
    slots = TrialStimulus.objects.filter(
        trial__block__study=study,
        trial__block__number__lte=study.open_blocks,
        trial__role=Trial.Role.REAL,
        trial__phase=study.design.analysed_phases[0],
    ).order_by("trial", "side")
    rows = slots.values_list("trial", "stimulus__item", "stimulus__condition__name")
    return [
        (items[item], tuple(name for *_, name in sides))
        for (_, item), sides in groupby(rows, key=lambda row: row[:2])
    ]

"""Launching a study, which freezes it, and closing it."""

import hashlib
import json
from collections.abc import Iterator

from django.db import transaction
from django.utils import timezone

from evaluation.errors import Refused
from evaluation.models import Block, FrozenDesign, Stimulus, Study, Trial, TrialStimulus
from evaluation.studies.allocation import allocate
from evaluation.studies.drafts import SETTINGS

DESIGN_FORMAT = 1


def study_stimuli(study: Study) -> list[Stimulus]:
    return list(
        Stimulus.objects.filter(condition__studies=study).select_related("item", "condition")
    )


def planned_blocks(study: Study, stimuli: list[Stimulus]) -> Iterator[list[Stimulus]]:
    cells = {(stimulus.item_id, stimulus.condition_id): stimulus for stimulus in stimuli}
    for block in allocate(
        sorted({item for item, _ in cells}),
        sorted({condition for _, condition in cells}),
        raters=study.raters,
        block_size=study.block_size,
        seed=study.seed,
    ):
        yield [cells[cell] for cell in block]


@transaction.atomic
def launch_study(*, study: Study) -> Study:
    """Build every block, freeze the design and open the link. A second call changes nothing."""
    study = Study.objects.select_for_update().get(pk=study.pk)
    if study.is_open:
        return study
    if not study.is_draft:
        raise Refused("This study is closed. Make a copy of it to run it again.")
    stimuli = study_stimuli(study)
    plan = list(planned_blocks(study, stimuli))
    _build_blocks(study, plan)
    document = _design_document(study, stimuli, plan)
    FrozenDesign.objects.create(
        study=study, document=document, sha256=hashlib.sha256(document.encode()).hexdigest()
    )
    study.state, study.launched_at = Study.State.OPEN, timezone.now()
    study.save()
    return study


@transaction.atomic
def close_study(*, study: Study) -> Study:
    """Nobody new starts. People who are already working may finish."""
    study = Study.objects.select_for_update().get(pk=study.pk)
    if study.is_draft:
        raise Refused("This study is not launched, so there is nothing to close.")
    study.state = Study.State.CLOSED
    study.save()
    return study


def _build_blocks(study: Study, plan: list[list[Stimulus]]) -> None:
    blocks = Block.objects.bulk_create(
        (Block(study=study, number=n, size=len(cells)) for n, cells in enumerate(plan, start=1)),
        batch_size=2000,
    )
    trials = Trial.objects.bulk_create(
        (
            Trial(
                block_id=block.pk, position=position, item_id=cell.item_id, shown_label=cell.label
            )
            for block, cells in zip(blocks, plan, strict=True)
            for position, cell in enumerate(cells, start=1)
        ),
        batch_size=2000,
    )
    TrialStimulus.objects.bulk_create(
        (
            TrialStimulus(trial_id=trial.pk, stimulus_id=cell.pk)
            for trial, cell in zip(trials, (cell for cells in plan for cell in cells), strict=True)
        ),
        batch_size=2000,
    )


def _design_document(study: Study, stimuli: list[Stimulus], plan: list[list[Stimulus]]) -> str:
    design = {
        "format": DESIGN_FORMAT,
        "simulated": study.simulated,
        "settings": {setting: getattr(study, setting) for setting in SETTINGS},
        "wording": study.wording,
        "conditions": [condition.name for condition in study.conditions.all()],
        "analysis": {"baseline": study.baseline.name},
        "stimuli": [
            {"item": s.item.key, "condition": s.condition.name, "label": s.label, **s.content}
            for s in stimuli
        ],
        "blocks": [[[s.item.key, s.condition.name] for s in block] for block in plan],
    }
    return json.dumps(design, sort_keys=True, ensure_ascii=False)

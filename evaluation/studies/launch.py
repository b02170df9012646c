"""Launching a study, which freezes it; then pausing, resuming and closing it."""

import hashlib
import json

from django.db import transaction
from django.utils import timezone

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.errors import Refused
from evaluation.models import Block, FrozenDesign, Item, Study, Trial, TrialStimulus
from evaluation.studies.checks import launch_blockers
from evaluation.studies.events import record_close
from evaluation.studies.materials import Materials, load_materials
from evaluation.studies.planning import PlannedTrial, Planner
from evaluation.studies.shown_media import frozen_media

DESIGN_FORMAT = 1
State = Study.State


@transaction.atomic
def launch_study(*, study: Study, actor: Actor = COMMAND) -> Study:
    """Build every block, freeze the design and open the study. A second call changes nothing."""
    study = Study.objects.select_for_update().get(pk=study.pk)
    if study.is_open:
        return study
    if not study.is_draft:
        raise Refused(f"This study is already launched, and now {study.state}.")
    materials = load_materials(study)
    if blockers := launch_blockers(study, materials):
        raise Refused(" ".join(blockers))
    # Default wording is written out too, so that an upgrade cannot change what people read.
    study.design = study.design.changed(
        wording=study.design.frozen_words, sensitive=study.sensitive
    )
    plan = list(Planner(study.design, materials).blocks())
    _build_blocks(study, plan)
    document = _design_document(study, materials, plan)
    FrozenDesign.objects.create(
        study=study, document=document, sha256=hashlib.sha256(document.encode()).hexdigest()
    )
    study.state, study.launched_at = State.OPEN, timezone.now()
    study.save()
    audit(actor, "Launched the study.", study)
    return study


def pause_study(*, study: Study, actor: Actor = COMMAND) -> Study:
    """Nobody new starts for now. People who are already working may finish."""
    return _move(study, State.PAUSED, actor, "Paused the study.")


def resume_study(*, study: Study, actor: Actor = COMMAND) -> Study:
    if study.sensitive and not study.design.sensitive:
        raise Refused(
            "Its corpus was marked sensitive after launch. Close this study, and launch a copy "
            "with an ethics approval, a content warning and support contacts."
        )
    return _move(study, State.OPEN, actor, "Resumed the study.")


def close_study(*, study: Study, actor: Actor = COMMAND) -> Study:
    """Nobody new starts, for good. People who are already working may finish."""
    return _move(study, State.CLOSED, actor, "Closed the study.")


@transaction.atomic
def _move(study: Study, state: State, actor: Actor, sentence: str) -> Study:
    study = Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    if study.is_draft:
        raise Refused("This study is not launched yet.")
    if study.state == State.CLOSED and state != State.CLOSED:
        raise Refused("This study is closed for good. Make a copy of it to run it again.")
    if state == State.CLOSED and not study.closed_at:
        study.closed_at = timezone.now()
        record_close(study)
    if study.state != state:
        audit(actor, sentence, study)
    study.state = state
    study.save(update_fields=["state", "closed_at"])
    return study


def _build_blocks(study: Study, plan: list[list[PlannedTrial]]) -> None:
    blocks = Block.objects.bulk_create(
        (
            Block(study=study, number=number, size=sum(t.role == Trial.Role.REAL for t in trials))
            for number, trials in enumerate(plan, start=1)
        ),
        batch_size=2000,
    )
    rows = Trial.objects.bulk_create(
        (
            Trial(
                block_id=block.pk,
                position=position,
                role=trial.role,
                item_id=trial.item.pk if trial.item else None,
                shown_label=trial.label,
                expected=trial.expected,
                content=trial.content,
                phase=trial.phase,
                details=trial.details,
            )
            for block, trials in zip(blocks, plan, strict=True)
            for position, trial in enumerate(trials, start=1)
        ),
        batch_size=2000,
    )
    TrialStimulus.objects.bulk_create(
        (
            TrialStimulus(trial_id=row.pk, stimulus_id=stimulus.pk, side=side)
            for row, trial in zip(rows, (t for trials in plan for t in trials), strict=True)
            for side, stimulus in enumerate(trial.stimuli)
        ),
        batch_size=2000,
    )


def _design_document(study: Study, materials: Materials, plan: list[list[PlannedTrial]]) -> str:
    def described(trial: PlannedTrial) -> dict:
        facts = {
            "role": trial.role,
            "label": trial.label,
            "item": trial.item and trial.item.key,
            "conditions": trial.conditions,
            "expected": trial.expected,
            "content": trial.content,
            "phase": trial.phase,
            **trial.details,
        }
        return {name: value for name, value in facts.items() if value}

    document = {
        "format": DESIGN_FORMAT,
        "simulated": study.simulated,
        "design": study.settings,
        "items": [
            {
                "item": item.key,
                "true_label": item.true_label,
                "document": item.text
                if study.design.show_document or _shows("document", study)
                else None,
                "stimuli": {name: {"label": s.label, **s.content} for name, s in row.items()},
                **_further_facts(item, study),
            }
            for item, row in materials.everything.items()
        ],
        "blocks": [[described(trial) for trial in trials] for trials in plan],
        **frozen_media(study, materials),
    }
    return json.dumps(document, sort_keys=True, ensure_ascii=False)


def _shows(column: str, study: Study) -> bool:
    return any(part.column == column for screen in study.design.screens for part in screen.parts)


def _further_facts(item: Item, study: Study) -> dict:
    """Only where they bear on what is shown, so that other studies keep their hash."""
    if study.explanations.is_table:
        return {"role": item.role, "columns": item.columns}
    return {"probability": item.probability} if _shows("probability", study) else {}

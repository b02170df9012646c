"""Launching a study, which freezes it; then pausing, resuming and closing it."""

import hashlib
import json
from copy import copy
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils import timezone

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.core.bulk import ROWS_A_TURN, turn
from evaluation.design.study import Design
from evaluation.errors import Refused
from evaluation.models import FrozenDesign, Item, Study
from evaluation.models.fields import packed
from evaluation.studies.blocks import analyse_blocks, discard_some_of_launch, in_turns, store_blocks
from evaluation.studies.checks import launch_blockers
from evaluation.studies.events import record_close
from evaluation.studies.materials import Materials, load_materials
from evaluation.studies.planning import PlannedTrial, Planner
from evaluation.studies.shown_media import frozen_media

DESIGN_FORMAT = 1
CHANGED = "The study changed during its launch. Check it, and launch it again."
State = Study.State


@dataclass(frozen=True)
class PreparedLaunch:
    """A draft as it was read, and the design that it is to be frozen with."""

    draft: Study
    design: Design
    sha256: str
    blocks: int


def launch_study(*, study: Study, actor: Actor = COMMAND) -> Study:
    """Build every block, freeze the design and open the study. A second call changes nothing."""
    return finish_launch(prepare_launch(study), actor=actor)


def prepare_launch(study: Study, **changes: Any) -> PreparedLaunch:
    """Stores the frozen design and the blocks, in short transactions. Call it outside of any.

    The study stays a draft, whose blocks nobody reads, until `finish_launch`. After a kill, the
    next launch goes on from what was stored, or replaces it if the draft has changed.
    `changes` are settings of the design that apply only if the launch succeeds.
    """
    draft = Study.objects.get(pk=study.pk)
    if not draft.is_draft:
        return PreparedLaunch(draft, draft.design, draft.frozen_hash, draft.blocks.count())
    study = copy(draft)
    study.design = study.design.changed(**changes)
    materials = load_materials(study)
    if blockers := launch_blockers(study, materials):
        raise Refused(" ".join(blockers))
    # Default wording is written out too, so that an upgrade cannot change what people read.
    study.design = study.design.changed(
        wording=study.design.frozen_words, sensitive=study.sensitive
    )
    plan = list(Planner(study.design, materials).blocks())
    document = design_document(study, materials, plan)
    sha256 = hashlib.sha256(document.encode()).hexdigest()
    plan = plan[: study.open_blocks] if study.wave_sizes else plan
    prepared = PreparedLaunch(draft, study.design, sha256, len(plan))
    _store_design(prepared, packed(document))
    for part in in_turns(plan):
        with turn():
            if not _locked(prepared).is_draft:
                break
            store_blocks(study, part)
    if sum(map(len, plan)) > ROWS_A_TURN:
        analyse_blocks()
    return prepared


@transaction.atomic
def finish_launch(prepared: PreparedLaunch, *, actor: Actor = COMMAND) -> Study:
    study = _locked(prepared)
    if study.is_open:
        return study
    if not study.is_draft:
        raise Refused(f"This study is already launched, and now {study.state}.")
    if study.blocks.count() != prepared.blocks:
        raise Refused(CHANGED)
    study.design = prepared.design
    study.state, study.launched_at = State.OPEN, timezone.now()
    study.save()
    audit(actor, "Launched the study.", study)
    return study


def _store_design(prepared: PreparedLaunch, document: str) -> None:
    """A draft's frozen design says which plan its blocks belong to, so other blocks go first."""
    while True:
        with turn():
            study = _locked(prepared, is_stored=False)
            if not study.is_draft or _is_stored(prepared):
                return
            if not discard_some_of_launch(study):
                FrozenDesign.objects.create(study=study, document=document, sha256=prepared.sha256)
                return


def _is_stored(prepared: PreparedLaunch) -> bool:
    return FrozenDesign.objects.filter(study=prepared.draft, sha256=prepared.sha256).exists()


def _locked(prepared: PreparedLaunch, *, is_stored: bool = True) -> Study:
    """The study under its lock. Someone else may have launched it, but not changed the draft."""
    study = Study.objects.select_for_update().filter(pk=prepared.draft.pk).first()
    if study is None:
        raise Refused("The study was deleted during its launch.")
    if study.is_draft and (
        (study.settings, study.pair_list_id, study.sensitive)
        != (prepared.draft.settings, prepared.draft.pair_list_id, prepared.design.sensitive)
        or (is_stored and not _is_stored(prepared))
    ):
        raise Refused(CHANGED)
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


def design_document(study: Study, materials: Materials, plan: list[list[PlannedTrial]]) -> str:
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
        **({"wave_blocks": [p.blocks for p in study.planned_portions]} if study.wave_sizes else {}),
    }
    return json.dumps(document, sort_keys=True, ensure_ascii=False)


def _shows(column: str, study: Study) -> bool:
    return any(part.column == column for screen in study.design.screens for part in screen.parts)


def _further_facts(item: Item, study: Study) -> dict:
    """Only where they bear on what is shown, so that other studies keep their hash."""
    if study.explanations.is_table:
        return {"role": item.role, "columns": item.columns}
    return {"probability": item.probability} if _shows("probability", study) else {}

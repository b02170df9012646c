"""Storing planned blocks and their trials."""

import json
from collections.abc import Iterator, Sequence

from django.db import connection

from evaluation.core.bulk import ROWS_A_TURN, execute_with_values
from evaluation.models import Block, FrozenDesign, Study, Trial
from evaluation.studies.planning import PlannedTrial

# A block's number, and its trials in order.
NumberedBlock = tuple[int, list[PlannedTrial]]

_STORE_TRIALS = (
    "INSERT INTO evaluation_trial "
    "(block_id, position, role, item_id, shown_label, expected, content, phase, details) {values}"
)
_STORE_SIDES = (
    "INSERT INTO evaluation_trialstimulus (trial_id, stimulus_id, side) "
    "SELECT trial.id, sides.column3, sides.column4 FROM ({values}) AS sides "
    "JOIN evaluation_trial AS trial "
    "ON trial.block_id = sides.column1 AND trial.position = sides.column2"
)


def in_turns(plan: Sequence[list[PlannedTrial]], first: int = 1) -> Iterator[list[NumberedBlock]]:
    """The plan, numbered from `first`, in parts that one short transaction can store."""
    part: list[NumberedBlock] = []
    size = 0
    for number, trials in enumerate(plan, start=first):
        part.append((number, trials))
        size += len(trials)
        if size >= ROWS_A_TURN:
            yield part
            part, size = [], 0
    if part:
        yield part


def store_blocks(study: Study, part: list[NumberedBlock]) -> None:
    """Skips those that are stored already. Needs the study's lock."""
    numbers = (part[0][0], part[-1][0])
    stored = set(study.blocks.filter(number__range=numbers).values_list("number", flat=True))
    part = [(number, trials) for number, trials in part if number not in stored]
    blocks = Block.objects.bulk_create(
        Block(study=study, number=number, size=sum(t.role == Trial.Role.REAL for t in trials))
        for number, trials in part
    )
    placed = [
        (block.pk, position, trial)
        for block, (_, trials) in zip(blocks, part, strict=True)
        for position, trial in enumerate(trials, start=1)
    ]
    execute_with_values(_STORE_TRIALS, [(block, at, *_columns(t)) for block, at, t in placed])
    execute_with_values(
        _STORE_SIDES,
        [
            (block, position, stimulus.pk, side)
            for block, position, trial in placed
            for side, stimulus in enumerate(trial.stimuli)
        ],
    )


def analyse_blocks() -> None:
    """After many were stored. Until PostgreSQL has counted them, each arrival reads them all."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE evaluation_block, evaluation_trial, evaluation_trialstimulus")


def discard_some_of_launch(draft: Study) -> bool:
    """One short transaction's worth of what an unfinished launch left. False if nothing is left.

    Needs the study's lock. The frozen design goes first, which stops a launch that is under way.
    """
    had_design, _ = FrozenDesign.objects.filter(study=draft).delete()
    if had_design:
        return True
    most = max(1, ROWS_A_TURN // 2 // draft.most_trials)
    chosen = list(draft.blocks.values_list("pk", flat=True)[:most])
    return bool(Block.objects.filter(pk__in=chosen).delete()[0])


def _columns(trial: PlannedTrial) -> tuple:
    return (
        str(trial.role),
        trial.item.pk if trial.item else None,
        trial.label,
        trial.expected,
        None if trial.content is None else json.dumps(trial.content),
        trial.phase,
        json.dumps(trial.details) if trial.details else "{}",
    )

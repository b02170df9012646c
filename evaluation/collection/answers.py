"""Storing what someone sent from a page, and moving them on."""

from contextlib import nullcontext
from typing import Any

from django.db import transaction
from django.utils import timezone

from evaluation.collection.accuracy import earned_bonus
from evaluation.collection.claims import lease_end, lock_study, retake_block
from evaluation.collection.clocks import Measures
from evaluation.collection.flags import raised_flags
from evaluation.collection.forms import SKIPPED, passes_comprehension
from evaluation.collection.quality import apply_rules, locked, refill
from evaluation.collection.scores import fails_pass_mark
from evaluation.collection.sittings import Sitting
from evaluation.collection.statements import Move, move_on
from evaluation.core.compiled import CompiledRecord
from evaluation.models import Participation, Trial

State, Stage = Participation.State, Participation.Stage

_participation = CompiledRecord(Participation, lambda pk: Participation.objects.filter(pk=pk))


def following_step(sitting: Sitting, place: int, values: dict[str, Any]) -> int | None:
    """Where a page leads. None when it was the last try at the comprehension check, and failed."""
    step = sitting.steps[place]
    if SKIPPED in values:
        return step.skips_to
    if step.page != "comprehension":
        return place + 1
    if passes_comprehension(sitting.study, values):
        return sitting.after_comprehension()
    return place + 1 if step.number < step.total else None


def record_step(
    *, participation: Participation, sitting: Sitting, values: dict[str, Any], measures: Measures
) -> Participation:
    """Store the page that the person is on, unless another request just has."""
    place, step = participation.step, sitting.steps[participation.step]
    following = following_step(sitting, place, values)
    last = following == len(sitting.steps)
    # Most pages cannot change who holds the block, so they skip the study's lock.
    may_end = last or following is None or step.pass_mark > 0
    may_change_holder = may_end or participation.state != State.WORKING

    trials = step.trials if step.page == "trial" and SKIPPED not in values else ()
    move = Move(
        step=following or place + 1,
        stage=Stage.FINISHED if last else sitting.steps[following or place].stage,
        answered=sum(trial.role == Trial.Role.REAL for trial in trials),
        at=timezone.now(),
        lease_until=lease_end(sitting.study),
    )
    given = step.by_trial(values) if trials else []
    answers = [(trial.id, own) for trial, own in zip(trials, given, strict=True)]
    has_responses = bool(values) and not trials
    with transaction.atomic() if may_change_holder or has_responses else nullcontext():
        if may_change_holder:
            lock_study(participation.study_id)
        if not move_on(participation, move, answers, measures):
            return _participation.get(participation.pk)
        if has_responses:
            _store_responses(participation, sitting, values, measures)
        if not may_change_holder:
            participation.step, participation.active_at = move.step, move.at
            return participation
        current = _participation.get(participation.pk)
        screened_out = following is None or fails_pass_mark(current, sitting, step)
        return _settle(current, sitting, measures, screened_out=screened_out)


def _store_responses(
    participation: Participation, sitting: Sitting, values: dict[str, Any], measures: Measures
) -> None:
    step = sitting.steps[participation.step]
    name = step.page if step.total == 1 else f"{step.page} {step.number}"
    participation.responses |= {name: participation.responses.get(name, {}) | values}
    if sitting.study.records_signs:
        participation.signals = sorted({*participation.signals, *measures.signals})
    participation.save(update_fields=["responses", "signals"])


@transaction.atomic
def withdraw(*, participation: Participation) -> Participation:
    """Leave early. They are owed their pay, and their answers do not count."""
    current = locked(participation)
    if not current.is_over:
        current.state, current.finished_at = State.WITHDRAWN, timezone.now()
        current.bonus = earned_bonus(current, current.study.design)
        current.save(update_fields=["state", "finished_at", "bonus"])
        refill(current.block_id)
    return current


def _settle(
    current: Participation, sitting: Sitting, measures: Measures, *, screened_out: bool
) -> Participation:
    if screened_out:
        current.state = State.SCREENED_OUT
    elif current.state == State.ABANDONED and retake_block(current):
        current.state = State.WORKING
    if current.stage == Stage.FINISHED:
        current.finished_at = timezone.now()
        current.state = State.COMPLETED if current.state == State.WORKING else State.SURPLUS
        current.evidence = raised_flags(current, sitting, measures.signals)
        current.flags = list(current.evidence)
        current.bonus = earned_bonus(current, sitting.study.design)
        apply_rules(current, sitting.study.design)
    current.save()
    if current.state not in Participation.HOLDING:
        refill(current.block_id)
    return current

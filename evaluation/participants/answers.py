"""Storing what someone sent from a page, and moving them on."""

from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from evaluation.models import Answer, Participation, Trial
from evaluation.participants.claims import lease_end, lock_study, retake_block
from evaluation.participants.clocks import Measures
from evaluation.participants.forms import passes_comprehension
from evaluation.participants.quality import apply_rules, locked, raised_flags, refill
from evaluation.participants.sittings import Sitting

State, Stage = Participation.State, Participation.Stage


def following_step(sitting: Sitting, place: int, values: dict[str, Any]) -> int | None:
    """Where a page leads. None when it was the last try at the comprehension check, and failed."""
    step = sitting.steps[place]
    if step.page != "comprehension":
        return place + 1
    if passes_comprehension(sitting.study, values):
        return sitting.after_comprehension()
    return place + 1 if step.number < step.total else None


@transaction.atomic
def record_step(
    *, participation: Participation, sitting: Sitting, values: dict[str, Any], measures: Measures
) -> Participation:
    """Store the page that the person is on, unless another request just has."""
    place, step = participation.step, sitting.steps[participation.step]
    following = following_step(sitting, place, values)
    last = following == len(sitting.steps)
    # Most pages change no holder, and so need not queue for the study's lock.
    may_change_holder = last or following is None or participation.state != State.WORKING
    if may_change_holder:
        lock_study(participation.study_id)

    changes: dict[str, Any] = {"step": following or place + 1}
    if following:
        changes["stage"] = Stage.FINISHED if last else sitting.steps[following].stage
    trial = step.trial if step.page == "trial" else None
    if trial and trial.role == Trial.Role.REAL:
        changes["answered"] = F("answered") + 1
    if values and not trial:
        name = step.page if step.total == 1 else f"{step.page} {step.number}"
        changes["responses"] = participation.responses | {name: values}
    row = Participation.objects.filter(pk=participation.pk)
    # The token changes when someone is erased.
    if not row.filter(step=place, token=participation.token, finished_at=None).update(
        **changes, active_at=timezone.now(), lease_until=lease_end(sitting.study)
    ):
        return row.get()
    if trial:
        Answer.objects.create(
            participation=participation, trial_id=trial.id, values=values, **vars(measures)
        )
    if not may_change_holder:
        participation.step = changes["step"]
        return participation
    return _settle(row.get(), sitting, measures, screened_out=following is None)


@transaction.atomic
def withdraw(*, participation: Participation) -> Participation:
    """Leave early. They are owed their pay, and their answers do not count."""
    current = locked(participation)
    if not current.is_over:
        current.state, current.finished_at = State.WITHDRAWN, timezone.now()
        current.save(update_fields=["state", "finished_at"])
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
        current.flags = raised_flags(current, sitting.study.design, measures.signals)
        apply_rules(current, sitting.study.design)
    current.save()
    if current.state not in Participation.HOLDING:
        refill(current.block_id)
    return current

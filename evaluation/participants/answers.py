"""Storing an answer."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from evaluation.models import Answer, Participation, Trial
from evaluation.participants.claims import lease_end, lock_study, retake_block

State = Participation.State


@transaction.atomic
def record_answer(
    *,
    participation: Participation,
    trial: Trial,
    values: dict[str, Any],
    page_ms: int | None,
    server_ms: int | None,
) -> None:
    """Store the answer to the person's next trial. One for any other trial changes nothing."""
    study, last = participation.study, trial.position == participation.block.size
    # Most answers change no holder, and so need not queue for the study's lock.
    may_change_holder = last or participation.state != State.WORKING
    if may_change_holder:
        lock_study(study.pk)
    current = Participation.objects.select_for_update(no_key=True).get(pk=participation.pk)
    if trial.block_id != current.block_id or trial.position != current.answered + 1:
        return

    Answer.objects.create(
        participation=current, trial=trial, values=values, page_ms=page_ms, server_ms=server_ms
    )
    if may_change_holder and current.state == State.ABANDONED and retake_block(current):
        current.state = State.WORKING
    if last:
        current.finished_at = timezone.now()
        current.state = State.COMPLETED if current.state == State.WORKING else State.SURPLUS
    current.answered, current.lease_until = trial.position, lease_end(study)
    current.save(update_fields=["state", "answered", "lease_until", "finished_at"])

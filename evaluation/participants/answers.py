"""Storing an answer."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from evaluation.models import Answer, Participation
from evaluation.participants.claims import lease_end, lock_study, retake_block
from evaluation.participants.sittings import Sitting

State = Participation.State


@transaction.atomic
def record_answer(
    *,
    participation: Participation,
    sitting: Sitting,
    values: dict[str, Any],
    page_ms: int | None,
    server_ms: int | None,
) -> Participation:
    """Store the answer to the person's next trial, unless another request just has."""
    trial, position = sitting.trials[participation.answered], participation.answered + 1
    last = position == len(sitting.trials)
    # Most answers change no holder, and so need not queue for the study's lock.
    may_change_holder = last or participation.state != State.WORKING
    if may_change_holder:
        lock_study(participation.study_id)
    row = Participation.objects.filter(pk=participation.pk)
    if not row.filter(answered=participation.answered).update(
        answered=position, lease_until=lease_end(sitting.study)
    ):
        return row.get()
    Answer.objects.create(
        participation=participation,
        trial_id=trial.id,
        values=values,
        page_ms=page_ms,
        server_ms=server_ms,
    )
    if not may_change_holder:
        participation.answered = position
        return participation

    current = row.get()
    if current.state == State.ABANDONED and retake_block(current):
        current.state = State.WORKING
    if last:
        current.finished_at = timezone.now()
        current.state = State.COMPLETED if current.state == State.WORKING else State.SURPLUS
    current.save(update_fields=["state", "finished_at"])
    return current

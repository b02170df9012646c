"""Syncing a paid study with its recruiter: read its records, update the listing, and pay.

It is safe for several workers to do this at once, or to stop at any point.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from uuid import uuid4

from django.db import DatabaseError
from django.utils import timezone

from evaluation.models.recruiting import Action, Recruitment
from evaluation.recruiting import sending
from evaluation.recruiting.accounts import accuracy_bonus_due, owed
from evaluation.recruiting.bonuses import plan_accuracy_bonuses
from evaluation.recruiting.connection import connect
from evaluation.recruiting.listing import next_listing_action
from evaluation.recruiting.locks import locked
from evaluation.recruiting.records import check_bonuses, refresh_records
from evaluation.recruiting.review import pay_by_rule
from hits.recruiter import Declined, Recruiter, RecruiterError, Status

logger = logging.getLogger(__name__)
State = Action.State
Step = Callable[[Recruitment, Recruiter], Iterator[None]]

# The lease only avoids needless calls. What prevents double payment is in sending.py.
LEASE = timedelta(minutes=3)
STEP_SECONDS = 20
REST_AFTER_TROUBLE = timedelta(seconds=30)
# A listing needs at most two actions in a row: resuming it, then adding places.
LISTING_STEPS = 2


def sync_recruitment(recruitment_id: int) -> None:
    now, lease = timezone.now(), uuid4()
    row = Recruitment.objects.filter(pk=recruitment_id).exclude(confirmed_at=None)
    if not row.filter(lease_until__lte=now).update(lease=lease, lease_until=now + LEASE):
        return
    recruitment = row.get()
    sending.doubt_abandoned_sends(recruitment)
    # A step that fails must not hold up the others: a pause goes out even if a reading fails.
    steps: list[Step] = [_read, _settle, _update_listing, _pay, check_bonuses, _read_final_cost]
    problems: list[RecruiterError] = []
    for step in steps:
        if problem := _run(step, recruitment):
            problems.append(problem)
            if problem.retry_after:
                break
    with locked(recruitment):
        now = timezone.now()
        due = now + REST_AFTER_TROUBLE if problems else None if _settled(recruitment) else now
        # Keeping the lease holds every worker back for as long as the recruiter asked.
        free_at = now + timedelta(seconds=problems[-1].retry_after if problems else 0)
        message = str(problems[0]) if problems else ""
        row.filter(lease=lease).update(
            lease=None, lease_until=free_at, tended_at=now, due_at=due, problem=message
        )


def _run(step: Step, recruitment: Recruitment) -> RecruiterError | None:
    """Returns what went wrong, if anything did."""
    deadline = time.monotonic() + STEP_SECONDS
    try:
        for _ in step(recruitment, connect(recruitment.study, recruitment.recruiter.name)):
            if time.monotonic() > deadline:
                break
    except RecruiterError as error:
        return error
    except DatabaseError:
        raise
    except Exception as error:
        logger.exception("%s failed", recruitment)
        return RecruiterError(
            f"Something unexpected went wrong ({type(error).__name__}). The log has the details."
        )
    return None


def _read(recruitment: Recruitment, client: Recruiter) -> Iterator[None]:
    if recruitment.listing and recruitment.sync_due <= timezone.now():
        refresh_records(recruitment, client)
    yield


def _settle(recruitment: Recruitment, client: Recruiter) -> Iterator[None]:
    refusals = []
    for action in _due(recruitment, State.UNKNOWN):
        try:
            sending.settle(recruitment, client, action)
        except Declined as refusal:
            refusals.append(refusal)  # One record that cannot be read must not hide the rest.
        yield
    if refusals:
        raise refusals[0]


def _update_listing(recruitment: Recruitment, client: Recruiter) -> Iterator[None]:
    pay_by_rule(recruitment)  # First, so that people who are owed come before new places.
    plan_accuracy_bonuses(recruitment)
    for _ in range(LISTING_STEPS):
        if action := next_listing_action(recruitment):
            sending.send(recruitment, client, action)
        yield


def _pay(recruitment: Recruitment, client: Recruiter) -> Iterator[None]:
    for action in _due(recruitment, State.PLANNED):
        if action.kind not in Action.OF_THE_LISTING:
            sending.send(recruitment, client, action)
            yield


def _read_final_cost(recruitment: Recruitment, client: Recruiter) -> Iterator[None]:
    """A later bonus unsettles the study, and its cost is then read again."""
    if recruitment.final_cost is not None:
        recruitment.store(final_cost=None)
    if recruitment.listing and _settled(recruitment):
        with suppress(Declined):  # A refusal would only be repeated for ever.
            recruitment.store(final_cost=client.total_cost(recruitment.listing))
    yield


def _due(recruitment: Recruitment, state: State) -> list[Action]:
    """Those due longest come first, so one that keeps failing does not hold up the rest."""
    due = recruitment.actions.filter(state=state, due_at__lte=timezone.now())
    return list(due.select_related("submission").order_by("due_at", "pk"))


def _settled(recruitment: Recruitment) -> bool:
    """Whether the listing has stopped, and nothing is left to read, decide or pay."""
    people = recruitment.submissions
    return recruitment.told == Recruitment.Told.STOPPED and not (
        (recruitment.listing and recruitment.sync_due <= timezone.now())
        or recruitment.listing_open
        or recruitment.actions.filter(state__in=Action.UNFINISHED).exists()
        or people.filter(status__in=[Status.ACTIVE, Status.SUBMITTED]).exists()
        or people.exclude(check_due=None).exists()
        or recruitment.in_use > people.filter(status__in=[Status.APPROVED, Status.REJECTED]).count()
        or owed(recruitment).exists()
        or accuracy_bonus_due(recruitment).exists()
    )

"""Bringing our copy of the recruiter's records up to date. Nothing here spends."""

import time
from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Exists, OuterRef, Sum
from django.utils import timezone

from evaluation.collection.claims import release_block
from evaluation.collection.quality import exclude
from evaluation.models import Participation
from evaluation.models.recruiting import (
    Action,
    Recruitment,
    Submission,
    fingerprint,
    returned_when_asked,
)
from evaluation.recruiting.accounts import most_fees
from evaluation.recruiting.locks import locked
from hits import recruiter as remote
from hits.recruiter import NotFound, Recruiter, Status

POLL_BUSY, POLL_IDLE = timedelta(seconds=30), timedelta(minutes=10)
# A bonus takes minutes to show on Prolific's record.
RECORD_LAG = timedelta(minutes=15)
PAID_UNSEEN = "The recruiter's record has a bonus for them that we have no note of sending."
_FOUND = "found "
# The recruiter's reply can be out of date, so a status never moves back to a lower rank.
_PROGRESS = {Status.ACTIVE: 0, Status.APPROVED: 2, Status.REJECTED: 2}


def refresh_records(recruitment: Recruitment, client: Recruiter) -> None:
    began = time.monotonic()
    listing = client.listing(recruitment.listing)
    read_submissions(recruitment, client)
    busy = listing.open or recruitment.submissions.filter(status=Status.ACTIVE).exists()
    # A study of hundreds of HITs is slow to read, and must leave time for paying.
    rest = max(POLL_BUSY if busy else POLL_IDLE, timedelta(seconds=5 * (time.monotonic() - began)))
    recruitment.store(
        places=listing.places,
        in_use=listing.in_use,
        listing_open=listing.open,
        synced_at=timezone.now(),
        sync_due=timezone.now() + rest,
    )
    if listing.filled:
        mark_not_recruiting(recruitment)


def mark_not_recruiting(recruitment: Recruitment) -> None:
    """Record the listing as paused, so that a sync resumes it if the study has room."""
    row = Recruitment.objects.filter(pk=recruitment.pk, told=Recruitment.Told.OPEN)
    if row.update(told=Recruitment.Told.PAUSED):
        recruitment.told = Recruitment.Told.PAUSED


def read_submissions(recruitment: Recruitment, client: Recruiter) -> None:
    asked_at = timezone.now()
    reported = client.submissions(recruitment.listing)
    with locked(recruitment):
        known = {row.fingerprint: row for row in recruitment.submissions.all()}
        for found in reported:
            key = fingerprint(found.id, found.person)
            if key not in known and (forgotten := known.get(recruitment.sealed(key))):
                known[key] = forgotten
            if key not in known:
                known[key] = recruitment.submissions.create(fingerprint=key, external_id=found.id)
            update_status(known[key], found)
            _recall_for_review(known[key], found)
        if not client.knows_unsubmitted:
            limit = timedelta(minutes=recruitment.offer["time_limit_minutes"])
            silent = recruitment.submissions.filter(status=Status.ACTIVE)
            silent.filter(seen_at__lt=asked_at - limit).update(status=Status.TIMED_OUT)
        free_blocks_of_leavers(recruitment)
        _enter_outside_approvals(recruitment)


def _recall_for_review(row: Submission, found: remote.Submission) -> None:
    """Store the id again if an erased person has submitted, since reviewing them needs it."""
    if not row.external_id and row.status == Status.SUBMITTED:
        row.external_id, row.fingerprint = found.id, fingerprint(found.id, found.person)
        row.save(update_fields=["external_id", "fingerprint"])


def update_status(row: Submission, found: remote.Submission) -> None:
    ahead = _PROGRESS.get(found.status, 1) >= _PROGRESS.get(Status(row.status), 1)
    if ahead and row.status != found.status:
        row.status = found.status
        row.save(update_fields=["status"])


def free_blocks_of_leavers(recruitment: Recruitment) -> None:
    """Free the blocks of people who timed out, left or were rejected. Needs the study's lock."""
    State = Participation.State
    participations = Participation.objects.filter(submission__recruitment=recruitment)
    # Someone who ran out of time may still finish, and keeps their block if it is free by then.
    for each in participations.filter(state=State.WORKING, submission__status=Status.TIMED_OUT):
        release_block(each, State.ABANDONED)
    ended = [Status.RETURNED, Status.REJECTED]
    for each in participations.filter(
        state__in=[State.WORKING, State.ABANDONED], submission__status__in=ended
    ):
        release_block(each, State.RETURNED)
    finished = [State.COMPLETED, State.SURPLUS]
    for each in participations.filter(state__in=finished, submission__status=Status.REJECTED):
        reason = f"Their work was rejected on {recruitment.recruiter.label}."
        exclude(participation=each, reason=reason, actor=None)
    given_up = recruitment.submissions.filter(returned_when_asked())
    for each in participations.filter(state__in=finished, submission__in=given_up):
        exclude(participation=each, reason="They returned the study when asked.", actor=None)


def approval_amounts(recruitment: Recruitment) -> dict[str, int]:
    reward = recruitment.offer["reward"]
    return {"amount": reward, "fees": recruitment.place_cost - reward}


def bonuses_in_ledger(submission: Submission, *, found: bool = True) -> int:
    """`found` includes those that we did not send, but found on the recruiter's record."""
    paid = submission.actions.filter(kind=Action.Kind.BONUS, state=Action.State.CONFIRMED)
    if not found:
        paid = paid.exclude(purpose__startswith=_FOUND)
    return int(paid.aggregate(total=Sum("amount", default=0))["total"])


def match_found_bonus(recruitment: Recruitment, action: Action) -> None:
    """Deduct this action from the bonuses found on the recruiter's record, to count it once."""
    left = action.amount
    for found in recruitment.actions.filter(
        submission=action.submission, purpose__startswith=_FOUND
    ):
        moved = min(left, found.amount)
        left, found.amount = left - moved, found.amount - moved
        found.fees = most_fees(recruitment, found.amount) if found.amount else 0
        found.note += f" {recruitment.money(moved)} of it was line {action.pk}." * bool(moved)
        found.save()
    recruitment.submissions.filter(actions=action).update(check_due=timezone.now())


def check_bonuses(recruitment: Recruitment, client: Recruiter) -> Iterator[None]:
    """Compare each due person's bonuses with the recruiter's record. Yields after each."""
    busy = Action.objects.filter(submission=OuterRef("pk"), state__in=Action.UNFINISHED)
    due = recruitment.submissions.filter(check_due__lte=timezone.now()).exclude(Exists(busy))
    for row in list(due):
        recorded = ours = bonuses_in_ledger(row)
        if row.external_id and (row.status not in Submission.GONE or client.knows_unsubmitted):
            try:
                recorded = client.bonuses_paid(row.external_id)
            except NotFound:
                recorded = 0
        with locked(recruitment):
            if due.filter(pk=row.pk).exists() and ours == bonuses_in_ledger(row):
                row.check_due, row.bonuses_missing = None, max(0, ours - recorded)
                row.save(update_fields=["check_due", "bonuses_missing"])
                if recorded > ours:
                    _enter_outside_bonus(recruitment, row, recorded - ours)
        yield


def _enter_outside_bonus(recruitment: Recruitment, row: Submission, more: int) -> None:
    recruitment.actions.create(
        submission=row,
        kind=Action.Kind.BONUS,
        purpose=f"{_FOUND}{row.actions.count()}",
        state=Action.State.CONFIRMED,
        amount=more,
        fees=most_fees(recruitment, more),
        by=recruitment.recruiter.label,
        note="Found on the recruiter's record. Its fees are an estimate.",
    )


def _enter_outside_approvals(recruitment: Recruitment) -> None:
    """Add to the ledger the approvals made on the recruiter's site, or by its deadline."""
    entered = Action.objects.filter(
        submission=OuterRef("pk"), purpose=Action.APPROVAL, state__in=Action.LIVE
    )
    for row in recruitment.submissions.filter(status=Status.APPROVED).exclude(Exists(entered)):
        recruitment.actions.update_or_create(
            submission=row,
            purpose=Action.APPROVAL,
            defaults={
                "kind": Action.Kind.APPROVE,
                "state": Action.State.CONFIRMED,
                "by": recruitment.recruiter.label,
                "note": "Found on the recruiter's record.",
                **approval_amounts(recruitment),
            },
        )

"""Sending the ledger's actions: planned → sending → confirmed, failed or unknown.

Three things keep a payment from being made twice. A worker claims an action before it calls the
recruiter. An action whose outcome is unknown is planned again only when the recruiter's records,
or its idempotency key, make that safe. And one person's bonuses are sent one at a time, so that
the total on the recruiter's record shows whether the unknown one was paid.
"""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.db.models import F
from django.db.models.functions import Coalesce
from django.utils import timezone

from evaluation.errors import Refused
from evaluation.models.recruiting import Action, Recruitment, Submission, fingerprint
from evaluation.recruiting.accounts import require_room
from evaluation.recruiting.demographics import fetch_demographics
from evaluation.recruiting.locks import locked
from evaluation.recruiting.records import (
    PAID_UNSEEN,
    RECORD_LAG,
    bonuses_in_ledger,
    free_blocks_of_leavers,
    mark_not_recruiting,
    update_status,
)
from evaluation.recruiting.review import plan_rewards
from hits.recruiter import (
    Audience,
    Declined,
    Offer,
    OutcomeUnknown,
    Recruiter,
    Status,
    Unavailable,
)

Kind, State, Told = Action.Kind, Action.State, Recruitment.Told
Call = Callable[[], None]

# Longer than a call can take, with all its waits.
GIVEN_UP_AFTER = timedelta(minutes=3)
# How long someone who finished late may take to hand in their code to a stopped listing.
HAND_IN_AFTER_STOP = timedelta(days=1)
_DECISIONS = {Kind.APPROVE: Status.APPROVED, Kind.REJECT: Status.REJECTED}


class _Submitted(Exception):
    """Someone who finished late has a submission after all, and the recruiter will pay for it."""


def send(recruitment: Recruitment, client: Recruiter, action: Action) -> None:
    """Send one planned action. Raises RecruiterError if the others should wait too."""
    if _waits_for_earlier_bonus(action) or _may_yet_submit(recruitment, client, action):
        return
    try:
        prepare = _prepare_for_person if action.submission else _prepare_listing
        if not (call := prepare(recruitment, client, action)):
            _confirm(recruitment, action)
        elif _claim_for_sending(recruitment, action):
            call()
            _confirm(recruitment, action)
    except _Submitted as submitted:
        _approve_instead(recruitment, action, str(submitted))
    except Unavailable as error:
        _set_state(action, State.PLANNED, str(error))
        raise
    except OutcomeUnknown as error:
        _set_state(action, State.UNKNOWN, str(error))
        if error.retry_after:
            raise
    except (Declined, Refused) as error:
        # A refusal now says nothing about an earlier try that may have paid.
        in_doubt = action.kind == Kind.BONUS and action.doubted_at
        _set_state(action, State.UNKNOWN if in_doubt else State.FAILED, str(error))


def doubt_abandoned_sends(recruitment: Recruitment) -> None:
    stale = timezone.now() - GIVEN_UP_AFTER
    recruitment.actions.filter(state=State.SENDING, sent_at__lt=stale).update(
        state=State.UNKNOWN,
        doubted_at=Coalesce("doubted_at", "sent_at"),
        note="The worker stopped while sending this.",
    )


def settle(recruitment: Recruitment, client: Recruiter, action: Action) -> None:
    """Decide an unknown outcome from the recruiter's records, if they can decide it."""
    if action.kind == Kind.BONUS and action.submission and action.doubted_at:
        if client.bonuses_paid(action.submission.external_id) >= action.expected:
            _confirm(recruitment, action)
        elif timezone.now() - action.doubted_at < client.bonus_key_lifetime:
            _set_state(action, State.PLANNED, action.note)
        else:
            _set_state(action, State.UNKNOWN, action.note)
        return
    if action.kind in Action.OF_THE_LISTING and recruitment.listing:
        listing = client.listing(recruitment.listing)
        recruitment.store(places=listing.places, listing_open=listing.open)
        if 0 < action.places <= listing.places:
            _confirm(recruitment, action, recruiting=listing.open)
            return
    # Any other action is safe to repeat: sending it first checks the recruiter's record.
    _set_state(action, State.PLANNED, action.note)


def _prepare_listing(recruitment: Recruitment, client: Recruiter, action: Action) -> Call | None:
    offer = Offer(**recruitment.offer | {"audience": Audience(**recruitment.offer["audience"])})
    if action.kind == Kind.PUBLISH and not recruitment.listing:
        try:
            draft = client.draft(offer, action.places)
        except OutcomeUnknown as error:
            # A draft is free, and is found next time.
            raise Unavailable(str(error), retry_after=error.retry_after) from None
        # If two workers each made a draft, only the one stored first is published.
        Recruitment.objects.filter(pk=recruitment.pk, listing="").update(listing=draft)
        recruitment.refresh_from_db(fields=["listing"])
    if not (listing := recruitment.listing):
        return None
    calls: dict[str, Call] = {
        Kind.PUBLISH: partial(client.publish, listing, offer, action.places),
        Kind.ADD_PLACES: partial(client.add_places, listing, offer, action.places),
        Kind.PAUSE: partial(client.pause, listing),
        Kind.RESUME: partial(client.resume, listing),
        Kind.STOP: partial(client.stop, listing),
        Kind.DEMOGRAPHICS: partial(fetch_demographics, recruitment, client),
    }
    return calls[action.kind]


def _prepare_for_person(recruitment: Recruitment, client: Recruiter, action: Action) -> Call | None:
    """Return the call to make, or None if the recruiter shows it done already."""
    row = Submission.objects.get(actions=action)
    found = client.submission(row.external_id)
    if fingerprint(found.id, found.person) != row.fingerprint:
        raise Declined(f"{client.label} has given this submission to someone else.")
    update_status(row, found)
    if action.kind == Kind.MESSAGE:
        return partial(client.send_message, recruitment.listing, found.person, action.reason)
    if action.kind == Kind.RETURN:
        if found.status == Status.RETURNED or (action.doubted_at and found.asked_to_return):
            return None
        if found.status not in (Status.ACTIVE, Status.SUBMITTED):
            raise Declined(f"Their submission is {row.get_status_display().lower()} by now.")
        return partial(client.request_return, found.id, action.reason)
    if action.kind != Kind.BONUS:
        if found.status == _DECISIONS[Kind(action.kind)]:
            return None
        if action.kind == Kind.APPROVE:
            return partial(client.approve, found.id)
        return partial(client.reject, found.id, action.reason, action.category)

    recorded = client.bonuses_paid(found.id)
    if not action.doubted_at:
        action.expected = recorded + action.amount
    elif recorded >= action.expected:
        return None
    if action.purpose == Action.LATE_REWARD and found.status not in Submission.GONE:
        problem = Declined if action.doubted_at else _Submitted
        raise problem(f"{client.label} now has their submission, so no bonus is needed.")
    bonus = client.price_bonus(
        recruitment.listing, found, amount=action.amount, reason=action.reason, key=action.key
    )
    action.fees = bonus.fees
    if not action.doubted_at:
        _doubt_if_paid_unseen(row, action, client, recorded)
    return partial(client.pay_bonus, bonus)


def _may_yet_submit(recruitment: Recruitment, client: Recruiter, action: Action) -> bool:
    """Whoever timed out can submit until their place is taken. A bonus then would pay twice."""
    row = action.submission
    if not (action.purpose == Action.LATE_REWARD and row and row.status == Status.TIMED_OUT):
        return False
    if bonuses_in_ledger(row) >= action.amount:
        return False  # It seems to have been paid by hand, so a researcher will be asked.
    long_ago = timezone.now() - HAND_IN_AFTER_STOP
    if recruitment.told == Told.STOPPED and action.created_at < long_ago:
        return False
    if recruitment.in_use < recruitment.places:
        return True
    listing = client.listing(recruitment.listing)  # Our copy may be minutes old.
    return listing.in_use < listing.places


def _approve_instead(recruitment: Recruitment, action: Action, note: str) -> None:
    with locked(recruitment):
        unsent = Action.objects.filter(pk=action.pk, state=State.PLANNED, doubted_at=None)
        if unsent.update(state=State.FAILED, dismissed=True, note=note) and action.submission:
            plan_rewards(recruitment, [action.submission.pk], action.by)


def _doubt_if_paid_unseen(
    row: Submission, action: Action, client: Recruiter, recorded: int
) -> None:
    """Ask a researcher if the recruiter shows a bonus that the ledger lacks, as after a restore."""
    if recorded - bonuses_in_ledger(row, found=False) >= action.amount:
        # That bonus was not sent with our key, so treat the key as expired and never resend.
        action.doubted_at = timezone.now() - client.bonus_key_lifetime
        unsent = Action.objects.filter(pk=action.pk, state=State.PLANNED, attempts=action.attempts)
        unsent.update(expected=action.expected, fees=action.fees)
        raise OutcomeUnknown(PAID_UNSEEN)


def _waits_for_earlier_bonus(action: Action) -> bool:
    if action.kind != Kind.BONUS:
        return False
    others = Action.objects.filter(submission=action.submission, kind=Kind.BONUS)
    unfinished = others.filter(state__in=Action.UNFINISHED).exclude(pk=action.pk)
    return unfinished.exclude(state=State.PLANNED, doubted_at=None).exists()


def _claim_for_sending(recruitment: Recruitment, action: Action) -> bool:
    """Claim the action for sending. Returns False if another worker changed it first."""
    with locked(recruitment):
        row = Action.objects.filter(pk=action.pk, state=State.PLANNED, attempts=action.attempts)
        if not (stored := row.first()) or stored.amount != action.amount:
            return False
        if _waits_for_earlier_bonus(action):
            return False
        if action.kind == Kind.BONUS and action.submission and not action.doubted_at:
            # The record may not show our latest bonus yet.
            ours = bonuses_in_ledger(action.submission) + action.amount
            action.expected = max(action.expected, ours)
        if action.fees > stored.fees:
            require_room(recruitment, action.fees - stored.fees)
        sent_at = timezone.now()
        row.update(
            state=State.SENDING,
            attempts=F("attempts") + 1,
            sent_at=sent_at,
            fees=action.fees,
            expected=action.expected,
        )
    action.state, action.attempts, action.sent_at = State.SENDING, action.attempts + 1, sent_at
    return True


def _set_state(action: Action, state: Action.State, note: str) -> None:
    """Store the action's new state, unless another worker changed it first."""
    doubted_at = action.doubted_at or (action.sent_at if state == State.UNKNOWN else None)
    waited = timezone.now() - (doubted_at or timezone.now())
    Action.objects.filter(pk=action.pk, state=action.state, attempts=action.attempts).update(
        state=state,
        note=note,
        doubted_at=doubted_at,
        # The longer an outcome has been unknown, the less often we check it.
        due_at=timezone.now() + min(waited / 2, RECORD_LAG) * (state == State.UNKNOWN),
    )


def _confirm(recruitment: Recruitment, action: Action, *, recruiting: bool = True) -> None:
    """Record that the action took effect, even if it was marked failed or unknown meanwhile."""
    now = timezone.now()
    with locked(recruitment):
        Action.objects.filter(pk=action.pk).update(state=State.CONFIRMED, note="", dismissed=False)
        row = Submission.objects.filter(actions=action)
        if action.kind == Kind.BONUS:
            row.update(check_due=now + RECORD_LAG)
        elif action.kind not in (*_DECISIONS, *Action.OF_THE_LISTING):
            return
        elif action.submission:
            row.update(status=_DECISIONS[Kind(action.kind)])
            if action.kind == Kind.REJECT:
                free_blocks_of_leavers(recruitment)
                recruitment.store(sync_due=now)  # It may have freed a place.
        elif action.kind in (Kind.PAUSE, Kind.STOP):
            told = Told.PAUSED if action.kind == Kind.PAUSE else Told.STOPPED
            # Unfilled places stay reserved until a later reading shows them empty.
            in_use = max(recruitment.places, recruitment.ordered) if recruitment.listing else 0
            recruitment.store(told=told, listing_open=False, in_use=in_use, sync_due=now)
        else:
            places = max(recruitment.places, action.places)
            recruitment.store(listing_open=recruiting, places=places, sync_due=now)
            if not recruiting:
                mark_not_recruiting(recruitment)
            elif action.kind != Kind.ADD_PLACES:  # Older places may still be paused.
                recruitment.store(told=Told.OPEN)

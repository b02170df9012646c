"""Writing to people through the recruiter, asking for a return, and reading their replies."""

import hashlib
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from evaluation.core.audit import COMMAND, audit
from evaluation.errors import AlreadyDone, Refused
from evaluation.models.recruiting import Action, Recruitment, Submission, fingerprint
from evaluation.recruiting.accounts import reward_actions
from evaluation.recruiting.actions import plan_action, sendable_reason
from evaluation.recruiting.connection import connect
from evaluation.recruiting.locks import locked
from evaluation.recruiting.review import covered_by_rule
from hits.recruiter import RecruiterError, Status


class Received(NamedTuple):
    person: Submission
    text: str
    sent_at: datetime


def reachable(recruitment: Recruitment) -> QuerySet[Submission]:
    return recruitment.submissions.exclude(external_id="")


def finishers(recruitment: Recruitment) -> list[int]:
    finished = reachable(recruitment).filter(participation__finished_at__isnull=False)
    return list(finished.values_list("pk", flat=True))


def send_message(
    *, recruitment: Recruitment, people: Iterable[int], text: str, actor: str = COMMAND
) -> int:
    """A person gets the same words only once. Returns how many are newly written to."""
    _require_messages(recruitment)
    text = sendable_reason(recruitment, text.replace("\r\n", "\n"), noun="message")
    purpose = f"message {hashlib.sha256(text.encode()).hexdigest()[:32]}"
    with locked(recruitment):
        chosen = set(people)
        rows = reachable(recruitment).select_related("participation")
        if not (wanted := [row for row in rows if row.pk in chosen]):
            raise Refused("There is nobody to write to. Someone who was erased cannot be reached.")
        had = recruitment.actions.filter(purpose=purpose, state__in=Action.LIVE)
        told = {_person(action.submission) for action in had if action.submission}
        # Someone who took part several times has several submissions.
        new = {_person(row): row for row in wanted if _person(row) not in told}
        if not new:
            raise AlreadyDone("They have already been sent this message.")
        for row in new.values():
            plan_action(row, purpose, kind=Action.Kind.MESSAGE, reason=text, by=actor)
        audit(actor, "Sent a message.", recruitment.study, f"to {len(new):,}")
        recruitment.wake()
        return len(new)


def may_be_asked_to_return(recruitment: Recruitment) -> QuerySet[Submission]:
    """They hold a place, and neither the rule nor a researcher has decided about their pay."""
    asked = Action.objects.filter(
        submission=OuterRef("pk"), purpose=Action.RETURN, state__in=Action.LIVE
    )
    holding = reachable(recruitment).filter(status__in=[Status.ACTIVE, Status.SUBMITTED])
    promised = recruitment.submissions.filter(covered_by_rule(recruitment))
    return holding.filter(~Exists(asked), ~reward_actions(*Action.LIVE)).exclude(pk__in=promised)


def ask_to_return(
    *, recruitment: Recruitment, person: int, reason: str, actor: str = COMMAND
) -> None:
    """They may refuse. Their submission then still needs a decision."""
    _require_messages(recruitment)
    reason = sendable_reason(recruitment, reason)
    with locked(recruitment):
        asked = recruitment.actions.filter(submission=person, purpose=Action.RETURN)
        if asked.filter(state__in=Action.LIVE).exists():
            raise AlreadyDone("They have already been asked to return their submission.")
        if not (row := may_be_asked_to_return(recruitment).filter(pk=person).first()):
            raise Refused(
                "Only someone who holds a place can be asked to return it, and not if they are "
                "already approved, rejected or due to be paid by your rule."
            )
        plan_action(row, Action.RETURN, kind=Action.Kind.RETURN, reason=reason, by=actor)
        audit(actor, "Asked for a return.", recruitment.study, str(row))
        recruitment.wake()


def received_messages(recruitment: Recruitment) -> list[Received]:
    """What the study's people wrote lately, newest first. It is read afresh, and never stored."""
    _require_messages(recruitment)
    if not recruitment.listing:
        return []
    try:
        client = connect(recruitment.study, recruitment.recruiter.name, waiting=True)
        messages = client.recent_messages(recruitment.listing)
    except RecruiterError as error:
        raise Refused(str(error)) from None
    rows = list(reachable(recruitment).select_related("participation__participant"))
    senders = {
        sender: row
        for sender in {message.sender for message in messages}
        for row in rows
        if row.fingerprint == fingerprint(row.external_id, sender)
    }
    found = [
        Received(senders[m.sender], m.text, m.sent_at) for m in messages if m.sender in senders
    ]
    return sorted(found, key=lambda each: each.sent_at, reverse=True)


def _person(row: Submission) -> str:
    return f"person {row.participation.participant_id}" if row.participation else f"row {row.pk}"


def _require_messages(recruitment: Recruitment) -> None:
    if not recruitment.recruiter.carries_messages:
        raise Refused(f"People on {recruitment.recruiter.label} cannot be written to from here.")

"""Deciding what the recruiter's listing needs next, to match the study."""

from django.db.models import Q

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.models import Participation, Study
from evaluation.models.recruiting import Action, Recruitment, Submission
from evaluation.recruiting.accounts import unreserved
from evaluation.recruiting.locks import locked
from evaluation.recruiting.records import mark_not_recruiting
from evaluation.recruiting.review import BY_RULE
from hits.recruiter import Status

Kind, State, Told = Action.Kind, Action.State, Recruitment.Told


def places_needed(recruitment: Recruitment) -> int:
    """The places wanted, plus one for each that is paid for and gave no answers that count."""
    spent = Q(status=Status.APPROVED) | Q(
        status=Status.SUBMITTED, participation__finished_at__isnull=False
    )
    given_back = Q(status__in=Submission.GONE)
    if recruitment.recruiter.refills_rejected:
        given_back |= Q(status=Status.REJECTED)
    else:
        spent |= Q(status=Status.REJECTED)
    counted = Q(participation__state=Participation.State.COMPLETED)
    wasted = recruitment.submissions.filter(spent).exclude(counted).count()
    return recruitment.wanted + wasted - recruitment.submissions.filter(given_back, counted).count()


def completed(recruitment: Recruitment) -> int:
    return recruitment.study.participations.filter(state=Participation.State.COMPLETED).count()


def wanted_state(recruitment: Recruitment) -> Recruitment.Told:
    if recruitment.study.state == Study.State.CLOSED:
        return Told.STOPPED
    has_room = completed(recruitment) < recruitment.wanted
    return Told.OPEN if recruitment.study.is_open and has_room else Told.PAUSED


def describe_listing(recruitment: Recruitment) -> str:
    """Where the listing stands, in a sentence."""
    label, wanted = recruitment.recruiter.label, wanted_state(recruitment)
    if wanted == Told.OPEN and not recruitment.places:
        return f"It is being published on {label}."
    if wanted == Told.OPEN and recruitment.in_use >= max(recruitment.places, recruitment.ordered):
        return f"All {recruitment.places:,} places on {label} are taken."
    if recruitment.places and recruitment.told != wanted:
        return f"{label} has yet to confirm that it is {wanted}."
    if wanted == Told.OPEN:
        return f"It has {recruitment.places:,} places on {label}."
    if wanted == Told.PAUSED and recruitment.study.is_open:
        return f"Every place is filled, so {label} sends nobody new."
    return f"It is {wanted} on {label}."


def next_listing_action(recruitment: Recruitment) -> Action | None:
    """Plan the listing's next action, or find it planned. None if there is nothing to send."""
    with locked(recruitment):
        actions = recruitment.actions.filter(kind__in=Action.OF_THE_LISTING, dismissed=False)
        if actions.filter(state__in=[State.SENDING, State.UNKNOWN]).exists():
            return None
        wanted = wanted_state(recruitment)
        if wanted == Told.OPEN and recruitment.places:
            affordable = unreserved(recruitment) // recruitment.place_budget
            if (more := min(places_needed(recruitment) - recruitment.ordered, affordable)) > 0:
                recruitment.store(ordered=recruitment.ordered + more)
        kind = _next_step(recruitment, wanted)
        pending = actions.filter(state__in=[State.PLANNED, State.FAILED])
        pending.exclude(kind=kind or "").update(
            state=State.FAILED, dismissed=True, note="No longer needed."
        )
        if not kind:
            return None
        action = pending.first() or Action(recruitment=recruitment, kind=kind, by=BY_RULE)
        action.places = recruitment.ordered if kind in (Kind.PUBLISH, Kind.ADD_PLACES) else 0
        action.save()
        return action if action.state == State.PLANNED else None


def reopen(*, recruitment: Recruitment, actor: Actor = COMMAND) -> None:
    """Resume a listing that expired or was paused on the recruiter's site. Never automatic."""
    with locked(recruitment):
        if recruitment.told == Told.OPEN:
            audit(actor, "Reopened the listing.", recruitment.study)
        mark_not_recruiting(recruitment)
        recruitment.wake()


def _next_step(recruitment: Recruitment, wanted: Recruitment.Told) -> Action.Kind | None:
    if wanted == Told.OPEN:
        if not recruitment.places:
            return Kind.PUBLISH
        if recruitment.told != Told.OPEN and recruitment.in_use < recruitment.places:
            return Kind.RESUME
        return Kind.ADD_PLACES if recruitment.places < recruitment.ordered else None
    if recruitment.told == wanted and not recruitment.listing_open:
        return None
    if wanted == Told.STOPPED:
        return Kind.STOP
    return Kind.PAUSE if recruitment.places else None

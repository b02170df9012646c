"""Giving blocks to people, and taking them back.

Lock order, everywhere: the study's row first, then a participation's. Whatever makes someone
a block's holder takes the study's lock.
"""

from datetime import datetime, timedelta

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from evaluation.collection.quality import kept_out, refill
from evaluation.core.compiled import CompiledRecord
from evaluation.models import Block, Participant, Participation, Study, Trial
from hits.link import Arrival

State = Participation.State
_IDENTITY = ("project_id", "recruiter", "external_id", "identified", "simulated")

# no_key leaves other people's inserts, which only refer to the study, free to go on.
_locked_study = CompiledRecord(
    Study, lambda pk: Study.objects.select_for_update(no_key=True).filter(pk=pk)
)
_participant = CompiledRecord(
    Participant,
    lambda *identity: Participant.objects.filter(**dict(zip(_IDENTITY, identity, strict=True))),
)
_fresh_block = CompiledRecord(
    Block, lambda study: Block.objects.filter(study=study, times_issued=0).order_by("number")
)


class NoPlace(Exception):
    """`wording` names the study's text that tells the person why."""

    def __init__(self, wording: str) -> None:
        self.wording = wording


def lock_study(study_id: int) -> Study:
    return _locked_study.get(study_id)


def lease_end(study: Study) -> datetime:
    return timezone.now() + timedelta(minutes=study.design.lease_minutes)


def participations_of(study: Study, arrival: Arrival) -> list[Participation]:
    """The earliest first."""
    return _places_of(study, _participant.first(*_identity(study, arrival).values()))


def _places_of(study: Study, participant: Participant | None) -> list[Participation]:
    if not participant:
        return []
    return list(participant.participations.filter(study=study.pk).order_by("pk"))


def check_place(
    study: Study, arrival: Arrival, earlier: list[Participation], *, again: bool = False
) -> None:
    """Raise NoPlace before someone reads the consent form in vain. This reserves nothing."""
    _check_person(study, arrival, earlier, again)
    if earlier or not _fresh_block.first(study.pk):
        _free_block(study, earlier)


@transaction.atomic
def claim_block(*, study: Study, arrival: Arrival) -> Participation:
    return give_block(lock_study(study.pk), arrival, again=False)


def give_block(study: Study, arrival: Arrival, *, again: bool) -> Participation:
    """If they had one, return that, unless they may take part `again`. Needs the study's lock."""
    identity = _identity(study, arrival)
    participant = _participant.first(*identity.values())
    earlier = _places_of(study, participant)
    if earlier and not again:
        return earlier[0]
    _check_person(study, arrival, earlier, again)
    if earlier or not (block := _fresh_block.first(study.pk)):
        _release_expired(study)
        block = _free_block(study, earlier, released=True)
    if not participant:
        try:
            with transaction.atomic():
                participant = Participant.objects.create(**identity)
        except IntegrityError:  # They have just come to another study of the project.
            participant = _participant.get(*identity.values())
    block.times_issued += 1
    block.save(update_fields=["times_issued"])
    return Participation.objects.create(
        study=study, participant=participant, block=block, lease_until=lease_end(study)
    )


def release_block(participation: Participation, state: Participation.State) -> None:
    """Free an unfinished person's block, and keep their answers. Needs the study's lock."""
    unfinished = [State.WORKING, State.ABANDONED]
    Participation.objects.filter(pk=participation.pk, state__in=unfinished).update(state=state)
    refill(participation.block_id)


def release_expired_blocks() -> None:
    for study_id in set(_expired().values_list("study", flat=True)):
        with transaction.atomic():
            _release_expired(lock_study(study_id))


def retake_block(participation: Participation) -> bool:
    """Whether someone who came back can have their block again. Needs the study's lock."""
    holders = Participation.objects.filter(block=participation.block_id)
    _expired().filter(block=participation.block_id).update(state=State.ABANDONED)
    return not holders.filter(state__in=Participation.HOLDING).exists()


def _identity(study: Study, arrival: Arrival) -> dict:
    values = study.project_id, arrival.recruiter, arrival.person, arrival.identified
    return dict(zip(_IDENTITY, (*values, study.simulated), strict=True))


def _overdue() -> Q:
    return Q(state=State.WORKING, lease_until__lt=timezone.now())


def _expired() -> QuerySet[Participation]:
    return Participation.objects.filter(_overdue())


def _release_expired(study: Study) -> None:
    expired = _expired().filter(study=study)
    if blocks := list(expired.values_list("block", flat=True)):
        expired.update(state=State.ABANDONED)
        for block in blocks:
            refill(block)


def _check_person(
    study: Study, arrival: Arrival, earlier: list[Participation], again: bool
) -> None:
    # A pause stops a recruiter from giving out places. Those it has given out still hold.
    reserved = arrival.submission and study.state == Study.State.PAUSED
    if not (study.is_open or reserved):
        raise NoPlace("paused" if study.state == Study.State.PAUSED else "closed")
    if kept_out(study, arrival.recruiter, arrival.person):
        raise NoPlace("not_eligible")
    barring = (State.EXCLUDED, State.SCREENED_OUT, State.WITHDRAWN)
    if any(not again or each.state in barring for each in earlier):
        raise NoPlace("taken_part")


def _free_block(study: Study, earlier: list[Participation], *, released: bool = False) -> Block:
    """A free block that has no item that this person has seen.

    Fresh blocks go first, which gives a slow person the best chance of keeping theirs.
    """
    holders = Participation.objects.filter(state__in=Participation.HOLDING, block=OuterRef("pk"))
    free = study.blocks.exclude(Exists(holders if released else holders.exclude(_overdue())))
    if earlier:
        theirs = Trial.objects.filter(block__in=[each.block_id for each in earlier])
        met = theirs.exclude(item=None).values("item")
        clashes = Trial.objects.filter(block=OuterRef("pk"), role=Trial.Role.REAL, item__in=met)
        free = free.exclude(Exists(clashes))
    if not (block := free.order_by("times_issued", "number").first()):
        raise NoPlace("full")
    return block

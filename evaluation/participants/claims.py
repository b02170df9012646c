"""Giving blocks to people, and taking them back.

Lock order, everywhere: the study's row first, then a participation's. Whatever makes someone
a block's holder takes the study's lock.
"""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from evaluation.models import Block, Participant, Participation, Study
from evaluation.participants.quality import kept_out
from hits.link import Arrival

State = Participation.State


class NoPlace(Exception):
    """`wording` names the study's text that tells the person why."""

    def __init__(self, wording: str) -> None:
        self.wording = wording


def lock_study(study_id: int) -> Study:
    # no_key leaves other people's inserts, which only refer to the study, free to go on.
    return Study.objects.select_for_update(no_key=True).get(pk=study_id)


def lease_end(study: Study) -> datetime:
    return timezone.now() + timedelta(minutes=study.design.lease_minutes)


def existing_participation(study: Study, arrival: Arrival) -> Participation | None:
    return study.participations.filter(
        participant__in=Participant.objects.filter(**_identity(study, arrival))
    ).first()


def check_place(study: Study) -> None:
    """A look ahead, so that nobody reads the consent form in vain. It reserves nothing."""
    if not study.is_open:
        raise NoPlace("paused" if study.state == Study.State.PAUSED else "closed")
    if not (_free_blocks(study).exists() or _expired().filter(study=study).exists()):
        raise NoPlace("full")


@transaction.atomic
def claim_block(*, study: Study, arrival: Arrival) -> Participation:
    """Someone who arrives again gets the participation that they already have."""
    study = lock_study(study.pk)
    if participation := existing_participation(study, arrival):
        return participation
    if not study.is_open:
        raise NoPlace("paused" if study.state == Study.State.PAUSED else "closed")
    if kept_out(study, arrival.recruiter, arrival.person):
        raise NoPlace("not_eligible")
    _expired().filter(study=study).update(state=State.ABANDONED)
    # Fresh blocks go first, which gives a slow person the best chance of keeping theirs.
    block = _free_blocks(study).order_by("times_issued", "number").first()
    if block is None:
        raise NoPlace("full")
    Block.objects.filter(pk=block.pk).update(times_issued=F("times_issued") + 1)
    participant, _ = Participant.objects.get_or_create(**_identity(study, arrival))
    return study.participations.create(
        participant=participant, block=block, lease_until=lease_end(study)
    )


def release_expired_blocks() -> None:
    for study_id in set(_expired().values_list("study", flat=True)):
        with transaction.atomic():
            _expired().filter(study=lock_study(study_id)).update(state=State.ABANDONED)


def retake_block(participation: Participation) -> bool:
    """Whether someone who came back can have their block again. Needs the study's lock."""
    holders = Participation.objects.filter(block=participation.block_id)
    _expired().filter(block=participation.block_id).update(state=State.ABANDONED)
    return not holders.filter(state__in=Participation.HOLDING).exists()


def _identity(study: Study, arrival: Arrival) -> dict:
    return {
        "project_id": study.project_id,
        "recruiter": arrival.recruiter,
        "external_id": arrival.person,
        "identified": arrival.identified,
        "simulated": study.simulated,
    }


def _expired() -> QuerySet[Participation]:
    return Participation.objects.filter(state=State.WORKING, lease_until__lt=timezone.now())


def _free_blocks(study: Study) -> QuerySet[Block]:
    holders = Participation.objects.filter(block=OuterRef("pk"), state__in=Participation.HOLDING)
    return study.blocks.exclude(Exists(holders))

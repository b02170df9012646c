"""Admitting someone whom a recruiter sent."""

from collections.abc import Mapping

from django.db import transaction

from evaluation.collection.claims import (
    NoPlace,
    check_place,
    give_block,
    lock_study,
    participations_of,
)
from evaluation.core.compiled import CompiledRecord, CompiledRows
from evaluation.models import Participation
from evaluation.models.recruiting import Recruitment, Submission, fingerprint
from evaluation.recruiting.connection import connect, environment_for
from evaluation.recruiting.locks import locked
from evaluation.recruiting.records import free_blocks_of_leavers, read_submissions
from hits.link import Arrival
from hits.recruiter import Status

_participation = CompiledRecord(
    Participation,
    lambda recruitment, *fingerprints: Participation.objects.filter(
        submission__recruitment=recruitment, submission__fingerprint__in=fingerprints
    ).order_by(),
)
_other_holders = CompiledRows(
    lambda recruitment, submission, own: (
        Submission.objects.filter(
            recruitment=recruitment, external_id=submission, status=Status.ACTIVE
        )
        .exclude(fingerprint=own)
        .order_by()
        .values_list("pk")
    )
)


class NotVouchedFor(Exception):
    """The recruiter's records do not confirm the ids in the address that someone came by."""


def read_arrival(recruitment: Recruitment, query: Mapping[str, str]) -> Arrival | None:
    """None for a preview. Raises BadArrival or RecruiterError."""
    recruiting = recruitment.parsed_settings
    return recruiting.client.read_arrival(
        query, environment_for(recruitment.study, recruiting.recruiter)
    )


def participation_under(recruitment: Recruitment, arrival: Arrival) -> Participation | None:
    plain = fingerprint(arrival.submission, arrival.person)
    return _participation.first(recruitment.pk, plain, recruitment.sealed(plain))


def verify_arrival(recruitment: Recruitment, arrival: Arrival) -> None:
    """Raises NotVouchedFor, NoPlace or RecruiterError. It reserves nothing."""
    study, recruiting = recruitment.study, recruitment.parsed_settings
    client = connect(study, recruiting.recruiter, waiting=True)
    if not (recruitment.listing and client.vouches_for(recruitment.listing, arrival)):
        raise NotVouchedFor
    _release_earlier_holder(recruitment, arrival)
    earlier = participations_of(study, arrival)
    try:
        check_place(study, arrival, earlier, again=recruiting.repeat)
    except NoPlace as refusal:
        if refusal.wording != "full" or not client.knows_unsubmitted:
            raise
        # The recruiter may have refilled a place that we have not yet heard was returned.
        read_submissions(recruitment, client)
        check_place(study, arrival, earlier, again=recruiting.repeat)


def has_consented(recruitment: Recruitment, arrival: Arrival) -> bool:
    return bool(participations_of(recruitment.study, arrival))


@transaction.atomic
def admit(*, recruitment: Recruitment, arrival: Arrival) -> Participation:
    """Give a verified arrival a block. Their pay was reserved when their place was bought.

    At a launch, everyone queues for the study's lock, so each query here delays them all.
    """
    study = lock_study(recruitment.study_id)
    if known := participation_under(recruitment, arrival):
        return known
    if has_consented(recruitment, arrival) and not recruitment.parsed_settings.repeat:
        raise NoPlace("taken_part")
    participation = give_block(study, arrival, again=True)
    row = Submission(
        recruitment=recruitment,
        fingerprint=fingerprint(arrival.submission, arrival.person),
        participation=participation,
        external_id=arrival.submission,
        return_to=arrival.return_to,
    )
    Submission.objects.bulk_create(
        [row],
        update_conflicts=True,
        unique_fields=["recruitment", "fingerprint"],
        update_fields=["participation", "external_id", "return_to"],
    )
    return participation


def _release_earlier_holder(recruitment: Recruitment, arrival: Arrival) -> None:
    """MTurk never reports a return. We see it when another worker brings the same assignment."""
    own = fingerprint(arrival.submission, arrival.person)
    if earlier := [pk for (pk,) in _other_holders(recruitment.pk, arrival.submission, own)]:
        with locked(recruitment):
            still_active = recruitment.submissions.filter(pk__in=earlier, status=Status.ACTIVE)
            still_active.update(status=Status.RETURNED)
            free_blocks_of_leavers(recruitment)

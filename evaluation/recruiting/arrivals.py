"""Admitting someone whom a recruiter sent."""

from collections.abc import Mapping

from evaluation.collection.claims import NoPlace, check_place, claim_block, participations_of
from evaluation.models import Participation
from evaluation.models.recruiting import Recruitment, fingerprint
from evaluation.recruiting.connection import connect, environment_for
from evaluation.recruiting.locks import locked
from evaluation.recruiting.records import free_blocks_of_leavers, read_submissions
from hits.link import Arrival
from hits.recruiter import Status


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
    return Participation.objects.filter(
        submission__recruitment=recruitment,
        submission__fingerprint__in=[plain, recruitment.sealed(plain)],
    ).first()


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


def admit(*, recruitment: Recruitment, arrival: Arrival) -> Participation:
    """Give a verified arrival a block. Their pay was reserved when their place was bought."""
    with locked(recruitment):
        if known := participation_under(recruitment, arrival):
            return known
        if has_consented(recruitment, arrival) and not recruitment.parsed_settings.repeat:
            raise NoPlace("taken_part")
        participation = claim_block(study=recruitment.study, arrival=arrival, again=True)
        recruitment.submissions.update_or_create(
            fingerprint=fingerprint(arrival.submission, arrival.person),
            defaults={
                "participation": participation,
                "external_id": arrival.submission,
                "return_to": arrival.return_to,
            },
        )
        return participation


def _release_earlier_holder(recruitment: Recruitment, arrival: Arrival) -> None:
    """MTurk never reports a return. We see it when another worker brings the same assignment."""
    earlier = recruitment.submissions.filter(external_id=arrival.submission, status=Status.ACTIVE)
    earlier = earlier.exclude(fingerprint=fingerprint(arrival.submission, arrival.person))
    if earlier.exists():
        with locked(recruitment):
            earlier.update(status=Status.RETURNED)
            free_blocks_of_leavers(recruitment)

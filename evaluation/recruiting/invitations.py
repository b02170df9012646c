"""Links that each admit one person. They are signed numbers, so only revoked ones are stored."""

from collections.abc import Iterable, Iterator

from django.core.signing import BadSignature, Signer

from analysis.export import csv_lines
from evaluation.collection.claims import participations_of
from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.errors import Refused
from evaluation.models import Participant, Study
from evaluation.models.recruiting import Recruitment
from evaluation.recruiting.locks import locked
from hits.link import Arrival, BadArrival


def invitation_links(study: Study, site: str) -> list[str]:
    return list(_numbered_links(study, site).values())


def invitations_csv(study: Study, site: str) -> Iterator[str]:
    return csv_lines(["invitation", "link"], _numbered_links(study, site).items())


def revoked_invitations(study: Study) -> list[int]:
    return list(_inviting(study).revoked_invitations)


def revoke_invitations(*, study: Study, numbers: Iterable[str], actor: Actor = COMMAND) -> None:
    """Revoke them all, or refuse. Anyone who has already started keeps their place."""
    recruitment, typed = _inviting(study), list(numbers)
    count = recruitment.parsed_settings.invitations
    chosen = [int(each) for each in typed if each.isdecimal() and len(each) < 10]
    if not typed or len(chosen) < len(typed) or not all(0 < each <= count for each in chosen):
        raise Refused(f"Give invitations' numbers, from 1 to {count}. Nothing was revoked.")
    _revoke(recruitment, chosen, actor)


def revoke_invitation_of(participant: Participant, study: Study) -> None:
    """Revoke it at erasure: without their id, the invitation would look unused."""
    number = participant.external_id.removeprefix(_person(study, ""))
    recruitment = Recruitment.objects.filter(study=study).first()
    if recruitment and number != participant.external_id and number.isdecimal():
        _revoke(recruitment, [int(number)], actor=None)


def arrival_by_invitation(study: Study, token: str) -> Arrival:
    try:
        number = int(_signer(study).unsign(token))
    except BadSignature:
        raise BadArrival from None
    arrival, recruitment = Arrival("link", _person(study, number)), _inviting(study)
    revoked = (
        number > recruitment.parsed_settings.invitations
        or number in recruitment.revoked_invitations
    )
    if revoked and not participations_of(study, arrival):
        raise BadArrival
    return arrival


def _inviting(study: Study) -> Recruitment:
    recruitment = Recruitment.objects.filter(study=study).first()
    if not (recruitment and recruitment.parsed_settings.invitations):
        raise Refused("This study has no invitations. Set how many in its link's settings.")
    return recruitment


def _numbered_links(study: Study, site: str) -> dict[int, str]:
    recruitment = _inviting(study)
    count = recruitment.parsed_settings.invitations
    valid = set(range(1, count + 1)) - set(recruitment.revoked_invitations)
    address, signer = f"{site}{study.entry_path}?invitation=", _signer(study)
    return {number: address + signer.sign(str(number)) for number in sorted(valid)}


def _revoke(recruitment: Recruitment, numbers: list[int], actor: Actor) -> None:
    with locked(recruitment):
        if new := sorted(set(numbers) - set(recruitment.revoked_invitations)):
            recruitment.store(revoked_invitations=sorted([*recruitment.revoked_invitations, *new]))
            audit(actor, "Revoked invitations.", recruitment.study, f"{len(new):,} of them")


def _person(study: Study, number: int | str) -> str:
    return f"invitation-{study.pk}-{number}"


def _signer(study: Study) -> Signer:
    return Signer(salt=f"invitation {study.code}", sep=".")

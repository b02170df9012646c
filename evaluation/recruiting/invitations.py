"""Links that each admit one person. They are signed numbers, so nothing needs storing."""

from collections.abc import Iterator

from django.core.signing import BadSignature, Signer

from analysis.export import csv_lines
from evaluation.errors import Refused
from evaluation.models import Study
from evaluation.recruiting.plans import plan_of
from hits.link import Arrival, BadArrival


def invitation_links(study: Study, site: str) -> list[str]:
    if not (count := plan_of(study).invitations):
        raise Refused("This study has no invitations. Set how many in its link's settings.")
    address, signer = f"{site}{study.entry_path}?invitation=", _signer(study)
    return [address + signer.sign(str(number)) for number in range(1, count + 1)]


def invitations_csv(study: Study, site: str) -> Iterator[str]:
    return csv_lines(["invitation", "link"], enumerate(invitation_links(study, site), start=1))


def arrival_by_invitation(study: Study, token: str) -> Arrival:
    try:
        return Arrival("link", f"invitation-{study.pk}-{_signer(study).unsign(token)}")
    except BadSignature:
        raise BadArrival from None


def _signer(study: Study) -> Signer:
    return Signer(salt=f"invitation {study.code}", sep=".")

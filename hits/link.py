"""Recruiting by a link that the researcher sends round."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

MAX_ID_LENGTH = 200
# No 0, O, 1, I or L: people copy codes by eye.
_CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_PLACEHOLDER = re.compile(r"%[A-Z_]+%|\$?\{.*\}|\[.*\]|<.*>|X{4,}", re.IGNORECASE)
# SONA shows its credit address with XXXX where the person's id belongs.
_SONA_ID = re.compile(r"(?<=[?&]survey_code=)X{4,}(?=[&#]|$)", re.IGNORECASE)


class BadArrival(ValueError):
    """The address that someone arrived by does not say who they are."""


@dataclass(frozen=True)
class Arrival:
    recruiter: str
    person: str
    identified: bool = True
    # From a paying recruiter: the submission's id, its study's or HIT's id, and where to submit.
    submission: str = ""
    batch: str = ""
    return_to: str = ""


def new_visit() -> str:
    """An id for the consent form, so that sending that form twice counts as one arrival."""
    return secrets.token_hex(16)


def arrival_by_link(query: Mapping[str, str], visit: str, parameter: str = "id") -> Arrival:
    """A link with an id identifies a person; one without identifies only the visit."""
    given = query.get(parameter, "").strip()
    # A panel's placeholder that was never filled in would make everyone the same person.
    if _PLACEHOLDER.fullmatch(given):
        raise BadArrival
    person = given or visit
    if not (0 < len(person) <= MAX_ID_LENGTH and person.isprintable()):
        raise BadArrival
    return Arrival(recruiter="link", person=person, identified=bool(given))


def completion_code() -> str:
    return "".join(secrets.choice(_CODE_LETTERS) for _ in range(8))


def completion_address(template: str, *, person: str, code: str) -> str:
    template = _SONA_ID.sub("{id}", template)
    return template.replace("{id}", quote(person, safe="")).replace("{code}", code)

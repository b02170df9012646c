"""Recruiting by a link that the researcher sends round."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass

MAX_ID_LENGTH = 200
# No 0, O, 1, I or L: people copy codes by eye.
_CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"


class BadArrival(ValueError):
    """The address that someone arrived by does not say who they are."""


@dataclass(frozen=True)
class Arrival:
    recruiter: str
    person: str
    identified: bool = True


def new_visit() -> str:
    """Goes into the consent form, so that sending that form twice is one arrival."""
    return secrets.token_hex(16)


def arrival_by_link(query: Mapping[str, str], visit: str) -> Arrival:
    """A link with `?id=` identifies a person; one without identifies only the visit."""
    given = query.get("id", "").strip()
    person = given or visit
    if not (0 < len(person) <= MAX_ID_LENGTH and person.isprintable()):
        raise BadArrival
    return Arrival(recruiter="link", person=person, identified=bool(given))


def completion_code() -> str:
    return "".join(secrets.choice(_CODE_LETTERS) for _ in range(8))

"""What every paying recruiter offers, and the three ways in which a call can fail.

Every write but `pay_bonus` and `request_return` reads the recruiter's records first or names its
end state, so a repeat changes nothing. `pay_bonus` is safe to repeat only within
`bonus_key_lifetime`.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from enum import StrEnum
from typing import ClassVar, TypeVar
from urllib.parse import urlsplit

from hits.link import Arrival

ResultT = TypeVar("ResultT")
OUTCOMES = ("finished", "declined", "screened_out", "turned_away")
DEVICES = ("desktop", "tablet", "mobile")
LONGEST_RETRY_AFTER = 3600


class RecruiterError(Exception):
    """The message is fit to show and to store: it never holds a credential."""

    def __init__(self, message: str, *, retry_after: float = 0) -> None:
        super().__init__(message)
        # The seconds for which the recruiter asked to be left alone.
        self.retry_after = retry_after


class Declined(RecruiterError):
    """It did not happen, and will not until something is changed."""


class Unavailable(RecruiterError):
    """It did not happen, and may be tried again."""


class OutcomeUnknown(RecruiterError):
    """It may have happened."""


class NotFound(Declined):
    pass


class Status(StrEnum):
    ACTIVE = "active"
    SUBMITTED = "submitted"
    APPROVED = "approved"
    REJECTED = "rejected"
    RETURNED = "returned"
    TIMED_OUT = "timed_out"


@dataclass(frozen=True)
class Audience:
    countries: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    min_approval_rate: int = 0
    min_approved: int = 0
    masters: bool = False
    not_in_studies: tuple[str, ...] = ()
    # The recruiter's own filters, by name: the choices that are admitted, or one range.
    filters: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # A set's version is fixed at launch, so that a later edit changes nothing.
    filter_set: str = ""
    filter_set_name: str = ""
    filter_set_version: int = 0
    devices: tuple[str, ...] = ()

    @property
    def further_terms(self) -> list[str]:
        """The recruiter's own filters and the devices, in words."""
        terms = [f"{name} = {' | '.join(values)}" for name, values in sorted(self.filters.items())]
        if self.filter_set:
            version = f", version {self.filter_set_version}" * bool(self.filter_set_version)
            terms.append(f"the filter set “{self.filter_set_name or self.filter_set}”{version}")
        return terms + [f"a {' or '.join(self.devices)} device"] * bool(self.devices)


@dataclass(frozen=True)
class KnownFilter:
    name: str
    title: str
    question: str
    # Its choices, or its widest range. Empty if it takes ids.
    values: list[str]


@dataclass(frozen=True)
class Reach:
    """`audience` has its filter set's name and version. `people` is 0 if too few to be told."""

    audience: Audience
    people: int


@dataclass(frozen=True)
class Message:
    sender: str
    text: str
    sent_at: datetime


@dataclass(frozen=True)
class Offer:
    """`reference` is ours and unique: it finds the listing again after a lost reply."""

    reference: str
    title: str
    description: str
    url: str
    reward: int
    minutes: int
    time_limit_minutes: int
    codes: Mapping[str, str]
    audience: Audience = Audience()
    repeat: bool = False
    content_warning: str = ""
    explicit: bool = False
    # How many people may work at once. 0 sets no limit.
    simultaneous: int = 0


@dataclass(frozen=True)
class Balance:
    available: int
    currency: str


@dataclass(frozen=True)
class Listing:
    """`in_use` counts the places that are paid for, or held by someone who may yet be paid."""

    places: int
    open: bool
    in_use: int
    # The recruiter ended it for being full, so it has to be resumed when a place comes free.
    filled: bool = False


@dataclass(frozen=True)
class Submission:
    id: str
    person: str
    status: Status
    asked_to_return: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Bonus:
    """A bonus that is priced, and not yet paid."""

    submission: Submission
    amount: int
    fees: int
    reason: str
    key: str


@dataclass(frozen=True)
class Exit:
    """A code to show, and a link to `url`, or a form that POSTs `fields` to it."""

    code: str = ""
    url: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    # There is nothing to hand in, and the person should return their place.
    give_back: bool = False


@dataclass(frozen=True)
class RetryPolicy:
    timeout: float = 20
    backoff: float = 0.5
    tries: int = 4
    # If the recruiter asks for a longer wait, we raise Unavailable and the caller tries later.
    longest_wait: float = 10

    def call(self, request: Callable[[], ResultT], *, harmless: bool) -> ResultT:
        """Repeat a request that surely had no effect, or one whose effect is harmless."""
        problem, asked = "", 0.0
        for attempt in range(self.tries):
            if asked > self.longest_wait:
                break
            if attempt:
                time.sleep(max(asked, self.backoff * 2 ** (attempt - 1)))
            try:
                return request()
            except (Unavailable, OutcomeUnknown) as error:
                if isinstance(error, OutcomeUnknown) and not harmless:
                    raise
                problem, asked = str(error), error.retry_after
        raise Unavailable(problem, retry_after=asked)


class Recruiter(ABC):
    name: ClassVar[str]
    label: ClassVar[str]
    # The currencies that it pays in, each with the least that it allows for an hour.
    minimum_hourly: ClassVar[Mapping[str, int]]
    variables: ClassVar[tuple[str, ...]]
    audience_presets: ClassVar[Mapping[str, Audience]] = {}
    shortest_rejection: ClassVar[int] = 1
    # The grounds that a rejection has to name, each with its words.
    rejection_categories: ClassVar[Mapping[str, str]] = {}
    refills_rejected: ClassVar[bool] = False
    filters_by_study: ClassVar[bool] = False
    # Whether it lists people who ran out of time or returned their place, and can pay them.
    knows_unsubmitted: ClassVar[bool] = False
    # Whether it takes filters of its own, devices and a limit on simultaneous raters.
    has_own_filters: ClassVar[bool] = False
    # Whether it carries messages and requests for a return.
    carries_messages: ClassVar[bool] = False
    has_demographics: ClassVar[bool] = False
    bonus_key_lifetime: ClassVar[timedelta] = timedelta(0)
    # A warning that is always shown before launch.
    notice: str = ""

    @abstractmethod
    def __init__(self, environment: Mapping[str, str], retry_policy: RetryPolicy) -> None: ...

    @staticmethod
    @abstractmethod
    def read_arrival(
        query: Mapping[str, str], environment: Mapping[str, str] = {}
    ) -> Arrival | None:
        """The arrival that an address describes, or None for a preview. Raises BadArrival."""

    @staticmethod
    @abstractmethod
    def exit(outcome: str, *, code: str, submission: str, return_to: str) -> Exit: ...

    @staticmethod
    def text_problem(text: str) -> str:
        """Why the recruiter would refuse to show this text. Empty if it would not."""
        return ""

    @abstractmethod
    def vouches_for(self, listing: str, arrival: Arrival) -> bool:
        """Whether the recruiter's records confirm the arrival. Anyone can type such an address."""

    @abstractmethod
    def balance(self) -> Balance: ...

    @abstractmethod
    def quote(self, offer: Offer, places: int) -> int:
        """One place's cost with fees and tax. Declines an offer that could not be published."""

    @abstractmethod
    def draft(self, offer: Offer, places: int) -> str:
        """The id of the offer's listing, made if need be. Nobody sees it, and it costs nothing."""

    @abstractmethod
    def publish(self, listing: str, offer: Offer, places: int) -> None: ...

    @abstractmethod
    def add_places(self, listing: str, offer: Offer, total: int) -> None:
        """Raise the places to `total`, and leave the listing recruiting."""

    @abstractmethod
    def listing(self, listing: str) -> Listing: ...

    @abstractmethod
    def pause(self, listing: str) -> None: ...

    @abstractmethod
    def resume(self, listing: str) -> None: ...

    @abstractmethod
    def stop(self, listing: str) -> None: ...

    @abstractmethod
    def submissions(self, listing: str) -> list[Submission]: ...

    @abstractmethod
    def submission(self, submission: str) -> Submission: ...

    @abstractmethod
    def approve(self, submission: str) -> None: ...

    @abstractmethod
    def reject(self, submission: str, reason: str, category: str = "") -> None: ...

    @abstractmethod
    def price_bonus(
        self, listing: str, submission: Submission, *, amount: int, reason: str, key: str
    ) -> Bonus: ...

    @abstractmethod
    def pay_bonus(self, bonus: Bonus) -> None: ...

    @abstractmethod
    def bonuses_paid(self, submission: str) -> int:
        """The total on the recruiter's record, which may be minutes behind."""

    def reach(self, audience: Audience) -> Reach | None:
        """None if it does not count who is eligible."""
        return None

    def known_filters(self) -> list[KnownFilter]:
        return []

    def total_cost(self, listing: str) -> int | None:
        """Rewards, bonuses, fees and tax so far, by its own account. None if it does not say."""
        return None

    def demographics(self, listing: str) -> dict[str, dict[str, str]]:
        """By submission, each trait that the person has told the recruiter."""
        return {}

    def recent_messages(self, listing: str) -> list[Message]:
        return []

    def send_message(self, listing: str, person: str, text: str) -> None:
        raise Declined(f"{self.label} carries no messages.")

    def request_return(self, submission: str, reason: str) -> None:
        """A repeat asks again, so read `asked_to_return` first if in doubt."""
        raise Declined(f"{self.label} carries no messages.")

    def subscribe(self, url: str) -> None:
        raise Declined(f"{self.label} has no webhooks. Its records are polled.")

    @staticmethod
    def is_signed(environment: Mapping[str, str], headers: Mapping[str, str], body: bytes) -> bool:
        """Whether a webhook's delivery comes from the recruiter."""
        return False


def required(environment: Mapping[str, str], *names: str) -> list[str]:
    values = [environment.get(name, "").strip() for name in names]
    if missing := [name for name, value in zip(names, values, strict=True) if not value]:
        raise Declined(f"Set {', '.join(missing)} for the server, its workers and your commands.")
    for name, value in zip(names, values, strict=True):
        # An HTTP library would quote the whole value in its complaint.
        if not (value.isascii() and value.isprintable()) or " " in value:
            raise Declined(f"{name} holds a space or an unusual character. Copy it again.")
    return values


def seconds_to_wait(headers: Mapping[str, str]) -> float:
    """What Retry-After asks for, as seconds or as a date, up to LONGEST_RETRY_AFTER."""
    asked = headers.get("retry-after", "").strip()
    try:
        seconds = (
            int(asked)
            if asked.isdigit()
            else parsedate_to_datetime(asked).timestamp() - time.time()
        )
    except ValueError:
        return 0
    return min(max(seconds, 0), LONGEST_RETRY_AFTER)


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


def checked_endpoint(variable: str, url: str) -> str:
    try:
        parts = urlsplit(url)
        sound = parts.hostname and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        sound = False
    if not sound or parts.scheme not in (("http", "https") if is_loopback(url) else ("https",)):
        raise Declined(f"{variable} must be an https:// address, with no user name in it.")
    return url.rstrip("/")

"""Amazon Mechanical Turk's requester API, at whichever endpoint speaks it.

A listing is a HIT type, and its places are the assignments of that type's HITs.
"""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlsplit
from xml.sax.saxutils import escape

from hits.link import Arrival, BadArrival
from hits.money import to_cents, to_decimal
from hits.mturk_api import MTurkApi, Repeated
from hits.recruiter import (
    Audience,
    Balance,
    Bonus,
    Declined,
    Exit,
    Listing,
    NotFound,
    Offer,
    OutcomeUnknown,
    Recruiter,
    RetryPolicy,
    Status,
    Submission,
    Unavailable,
    checked_endpoint,
    required,
)

CLOSED = "Amazon closed Mechanical Turk on 30 September 2026."
PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
WORKER_SITE, SANDBOX_SITE = "https://www.mturk.com", "https://workersandbox.mturk.com"
# From ten assignments a HIT's fee doubles, and a smaller HIT can never grow to ten. So places
# are always added as new HITs of nine at most.
ASSIGNMENTS_PER_HIT = 9
LIFETIME = timedelta(days=7)
LONGEST_DESCRIPTION = 2000
_ID = re.compile(r"[A-Z0-9]{1,64}")
_SCHEMA = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/2006-07-14"


class MTurk(Recruiter):
    name = "mturk"
    label = "MTurk"
    minimum_hourly = {"USD": 0}
    variables = ("MTURK_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    # The paper hired North American Masters with approval rates above 98%.
    audience_presets = {"paper": Audience(("US", "CA"), min_approval_rate=99, masters=True)}
    # Request tokens last for 24 hours.
    bonus_key_lifetime = timedelta(hours=23)
    notice = f"{CLOSED} This needs another service that speaks its API."

    def __init__(self, environment: Mapping[str, str], retry_policy: RetryPolicy) -> None:
        if ".amazonaws.com" in environment.get("MTURK_ENDPOINT_URL", "").lower():
            self.notice = f"{CLOSED} MTURK_ENDPOINT_URL is Amazon's, so expect no answer."
        url, key, secret = required(environment, *self.variables)
        token = environment.get("AWS_SESSION_TOKEN") and required(environment, "AWS_SESSION_TOKEN")
        url = checked_endpoint("MTURK_ENDPOINT_URL", url)
        if not _own_site(environment) and ".amazonaws.com" not in url.lower():
            self.notice += " Set MTURK_SUBMIT_URL to its workers' site, or they are turned away."
        self._sandbox = "sandbox" in urlsplit(url).netloc
        self._api = MTurkApi(url, key, secret, token[0] if token else None, retry_policy)

    @staticmethod
    def read_arrival(
        query: Mapping[str, str], environment: Mapping[str, str] = {}
    ) -> Arrival | None:
        if query.get("assignmentId") == PREVIEW:
            return None
        worker, work, hit = (query.get(key, "") for key in ("workerId", "assignmentId", "hitId"))
        own_site = _own_site(environment)
        site = query.get("turkSubmitTo", "").rstrip("/") or own_site
        if not all(map(_ID.fullmatch, (worker, work, hit))):
            raise BadArrival
        if site not in (own_site, WORKER_SITE, SANDBOX_SITE):
            raise BadArrival
        return Arrival("mturk", worker, submission=work, batch=hit, return_to=site)

    @staticmethod
    def exit(outcome: str, *, code: str, submission: str, return_to: str) -> Exit:
        if outcome != "finished":
            return Exit(give_back=True)
        url = f"{return_to or WORKER_SITE}/mturk/externalSubmit"
        return Exit(url=url, fields={"assignmentId": submission, "finished": "yes"})

    @staticmethod
    def text_problem(text: str) -> str:
        refused = dict.fromkeys(each for each in text if ord(each) > 0xFFFF)
        if not refused:
            return ""
        return f"MTurk refuses emoji and other four-byte characters. Remove {' '.join(refused)}."

    def vouches_for(self, listing: str, arrival: Arrival) -> bool:
        """MTurk does not say who holds an assignment, only that someone holds one of the HIT's."""
        try:
            hit = self._api.call("get_hit", HITId=arrival.batch)["HIT"]
        except NotFound:
            return False
        return bool(hit["HITTypeId"] == listing and hit["NumberOfAssignmentsPending"])

    def balance(self) -> Balance:
        return Balance(to_cents(self._api.call("get_account_balance")["AvailableBalance"]), "USD")

    def quote(self, offer: Offer, places: int) -> int:
        _description(offer)
        self._qualifications(offer)
        masters = _fee(offer.reward, percent=5) if offer.audience.masters else 0
        return offer.reward + _fee(offer.reward, percent=20) + masters

    def draft(self, offer: Offer, places: int) -> str:
        made = self._api.call(
            "create_hit_type",
            Title=offer.title,
            Description=_description(offer),
            # Equal HIT types share an id, so the reference keeps two studies apart.
            Keywords=f"research, study, {offer.reference}",
            Reward=to_decimal(offer.reward),
            AssignmentDurationInSeconds=offer.time_limit_minutes * 60,
            AutoApprovalDelayInSeconds=int(LIFETIME.total_seconds()),
            QualificationRequirements=self._qualifications(offer),
        )
        return str(made["HITTypeId"])

    def publish(self, listing: str, offer: Offer, places: int) -> None:
        self.add_places(listing, offer, places)

    def add_places(self, listing: str, offer: Offer, total: int) -> None:
        question = (
            f'<ExternalQuestion xmlns="{_SCHEMA}/ExternalQuestion.xsd"><ExternalURL>'
            f"{escape(offer.url)}</ExternalURL><FrameHeight>0</FrameHeight></ExternalQuestion>"
        )
        for first in range(self.listing(listing).places, total, ASSIGNMENTS_PER_HIT):
            try:
                self._api.call(
                    "create_hit_with_hit_type",
                    HITTypeId=listing,
                    MaxAssignments=min(ASSIGNMENTS_PER_HIT, total - first),
                    LifetimeInSeconds=int(LIFETIME.total_seconds()),
                    Question=question,
                    RequesterAnnotation=offer.reference,
                    UniqueRequestToken=f"{offer.reference}-{first}",
                )
            except Repeated:
                raise Unavailable("MTurk does not list all of the study's HITs yet.") from None

    def listing(self, listing: str) -> Listing:
        hits = self._hits(listing)
        places = sum(hit["MaxAssignments"] for hit in hits)
        free = sum(hit["NumberOfAssignmentsAvailable"] for hit in hits)
        return Listing(places, any(_unfilled(h) and _live(h) for h in hits), in_use=places - free)

    def pause(self, listing: str) -> None:
        self._expire(listing, live=True, at=datetime.now(UTC) - timedelta(days=1))

    def resume(self, listing: str) -> None:
        self._expire(listing, live=False, at=datetime.now(UTC) + LIFETIME)

    def stop(self, listing: str) -> None:
        self.pause(listing)

    def submissions(self, listing: str) -> list[Submission]:
        return [
            _submission(assignment)
            for hit in self._hits(listing)
            if _unfilled(hit) < hit["MaxAssignments"]
            for assignment in self._api.pages(
                "list_assignments_for_hit", "Assignments", HITId=hit["HITId"]
            )
        ]

    def submission(self, submission: str) -> Submission:
        return _submission(self._api.call("get_assignment", AssignmentId=submission)["Assignment"])

    def approve(self, submission: str) -> None:
        self._decide("approve_assignment", submission, Status.APPROVED)

    def reject(self, submission: str, reason: str, category: str = "") -> None:
        self._decide("reject_assignment", submission, Status.REJECTED, RequesterFeedback=reason)

    def price_bonus(
        self, listing: str, submission: Submission, *, amount: int, reason: str, key: str
    ) -> Bonus:
        return Bonus(submission, amount, _fee(amount, percent=20), reason, key)

    def pay_bonus(self, bonus: Bonus) -> None:
        try:
            self._api.call(
                "send_bonus",
                WorkerId=bonus.submission.person,
                AssignmentId=bonus.submission.id,
                BonusAmount=to_decimal(bonus.amount),
                Reason=bonus.reason,
                UniqueRequestToken=bonus.key,
            )
        except Repeated:
            raise OutcomeUnknown("MTurk has seen this bonus before.") from None

    def bonuses_paid(self, submission: str) -> int:
        paid = self._api.pages("list_bonus_payments", "BonusPayments", AssignmentId=submission)
        return sum(to_cents(bonus["BonusAmount"]) for bonus in paid)

    def _decide(self, operation: str, submission: str, wanted: Status, **more: str) -> None:
        try:
            self._api.call(operation, AssignmentId=submission, **more)
        except Declined:
            if self.submission(submission).status != wanted:
                raise

    def _qualifications(self, offer: Offer) -> list[dict[str, Any]]:
        audience = offer.audience
        if audience.languages or audience.not_in_studies:
            raise Declined("MTurk cannot filter by language or by earlier studies. Remove those.")
        countries = [{"Country": country.upper()} for country in audience.countries]
        if len(countries) > 30 or not all(
            re.fullmatch("[A-Z]{2}", c["Country"]) for c in countries
        ):
            raise Declined("MTurk takes up to 30 countries as two-letter codes, like US and GB.")
        masters = (
            "2ARFPLSP75KLA8M8DH1HTEQVJT3SY6" if self._sandbox else "2F1QJWKUDD8XADTFD2Q0G6UTO95ALH"
        )
        rate, approved = audience.min_approval_rate, audience.min_approved
        rules: list[tuple[object, str, str, dict[str, Any]]] = [
            (audience.masters, masters, "Exists", {}),
            (offer.explicit, "00000000000000000060", "EqualTo", {"IntegerValues": [1]}),
            (countries, "00000000000000000071", "In", {"LocaleValues": countries}),
            (rate, "000000000000000000L0", "GreaterThanOrEqualTo", {"IntegerValues": [rate]}),
            (
                approved,
                "00000000000000000040",
                "GreaterThanOrEqualTo",
                {"IntegerValues": [approved]},
            ),
        ]
        return [
            {"QualificationTypeId": kind, "Comparator": comparator, **values}
            for wanted, kind, comparator, values in rules
            if wanted
        ]

    def _expire(self, listing: str, *, live: bool, at: datetime) -> None:
        for hit in self._hits(listing):
            if _unfilled(hit) and _live(hit) == live:
                self._api.call("update_expiration_for_hit", HITId=hit["HITId"], ExpireAt=at)

    def _hits(self, listing: str) -> list[dict[str, Any]]:
        return [hit for hit in self._api.pages("list_hits", "HITs") if hit["HITTypeId"] == listing]


def _own_site(environment: Mapping[str, str]) -> str:
    """Where another service's workers submit. An unsigned address may not name just any site."""
    site = environment.get("MTURK_SUBMIT_URL", "").strip()
    return site and checked_endpoint("MTURK_SUBMIT_URL", site).removesuffix("/mturk/externalSubmit")


def _description(offer: Offer) -> str:
    """MTurk has no field for a content warning, so the description starts with it."""
    warning = offer.content_warning and f"Content warning: {offer.content_warning}\n\n"
    if len(text := warning + offer.description) > LONGEST_DESCRIPTION:
        raise Declined(
            f"MTurk takes {LONGEST_DESCRIPTION:,} characters for the content warning and the "
            f"description together. Shorten them from {len(text):,}."
        )
    return text


def _fee(amount: int, *, percent: int) -> int:
    return max(1, (amount * percent + 50) // 100)


def _unfilled(hit: dict[str, Any]) -> int:
    return int(hit["NumberOfAssignmentsAvailable"] + hit["NumberOfAssignmentsPending"])


def _live(hit: dict[str, Any]) -> bool:
    return bool(hit["Expiration"] > datetime.now(UTC))


def _submission(assignment: dict[str, Any]) -> Submission:
    status = Status(assignment["AssignmentStatus"].lower())
    return Submission(assignment["AssignmentId"], assignment["WorkerId"], status)

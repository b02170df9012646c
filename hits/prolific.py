"""Prolific, through its REST API."""

import base64
import csv
import hmac
import html
import io
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from hits.link import Arrival, BadArrival
from hits.money import to_decimal
from hits.prolific_api import ProlificApi
from hits.prolific_filters import Filter, chosen_filters, described
from hits.recruiter import (
    DEVICES,
    Audience,
    Balance,
    Bonus,
    Declined,
    Exit,
    KnownFilter,
    Listing,
    Message,
    NotFound,
    Offer,
    OutcomeUnknown,
    Reach,
    Recruiter,
    RecruiterError,
    RetryPolicy,
    Status,
    Submission,
    Unavailable,
    checked_endpoint,
    required,
)

API = "https://api.prolific.com/api/v1"
COMPLETE = "https://app.prolific.com/submissions/complete?cc="
PARAMETERS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
_ID = re.compile(r"[0-9A-Za-z]{1,64}")
_STATUSES = {
    "AWAITING REVIEW": Status.SUBMITTED,
    "APPROVED": Status.APPROVED,
    "PARTIALLY APPROVED": Status.APPROVED,
    "REJECTED": Status.REJECTED,
    "RETURNED": Status.RETURNED,
    "SCREENED OUT": Status.RETURNED,
    "TIMED-OUT": Status.TIMED_OUT,
}
_HOLDING = ("RESERVED", "ACTIVE", "AWAITING REVIEW", "APPROVED", "PARTIALLY APPROVED")
_RECRUITING, _ENDED = ("ACTIVE", "PUBLISHING", "SCHEDULED"), ("AWAITING REVIEW", "COMPLETED")
# The export's columns that are kept, and what they are called here.
_TRAITS = {
    "age": "Age",
    "sex": "Sex",
    "ethnicity simplified": "Ethnicity",
    "country of residence": "Country of residence",
    "language": "First language",
    "student status": "Student",
    "employment status": "Employment",
}
_WITHHELD = ("", "CONSENT_REVOKED", "DATA_EXPIRED")
# Prolific lists messages for 30 days. The hour allows for clocks that differ.
_MESSAGES_KEPT = timedelta(days=30, hours=-1)
# No completion code approves automatically: all share it, so anyone who learnt it would be paid.
_CODES = {
    "finished": ("COMPLETED", ""),
    "declined": ("NO_CONSENT", "You did not consent to take part."),
    "screened_out": ("OTHER", "The questions about the instructions were not passed."),
    "turned_away": ("OTHER", "We are sorry: the study had no place for you."),
}


class Prolific(Recruiter):
    name = "prolific"
    label = "Prolific"
    minimum_hourly = {"GBP": 600, "USD": 800}
    variables = ("PROLIFIC_API_TOKEN", "PROLIFIC_WORKSPACE_ID", "PROLIFIC_PROJECT_ID")
    shortest_rejection = 100
    rejection_categories = {
        "failed_check": "Failed attention checks",
        "too_quickly": "Finished too quickly",
        "low_effort": "Gave little effort",
        "failed_instructions": "Did not follow the instructions",
        "no_data": "Gave no answers, or did not finish",
        "other": "Another reason",
    }
    refills_rejected = True
    filters_by_study = True
    knows_unsubmitted = True
    has_own_filters = True
    carries_messages = True
    has_demographics = True

    def __init__(self, environment: Mapping[str, str], retry_policy: RetryPolicy) -> None:
        token, self._workspace, self._project = required(environment, *self.variables)
        url = checked_endpoint("PROLIFIC_API_URL", environment.get("PROLIFIC_API_URL") or API)
        self._api = ProlificApi(url, token, retry_policy)
        self._can_hear = bool(environment.get("PROLIFIC_WEBHOOK_SECRET", "").strip())

    @staticmethod
    def read_arrival(query: Mapping[str, str], environment: Mapping[str, str] = {}) -> Arrival:
        person, submission = query.get("PROLIFIC_PID", ""), query.get("SESSION_ID", "")
        if not (_ID.fullmatch(person) and _ID.fullmatch(submission)):
            raise BadArrival
        return Arrival("prolific", person, submission=submission)

    @staticmethod
    def exit(outcome: str, *, code: str, submission: str, return_to: str) -> Exit:
        return Exit(code=code, url=COMPLETE + code)

    def vouches_for(self, listing: str, arrival: Arrival) -> bool:
        try:
            found = self._api.get(f"/submissions/{arrival.submission}/")
        except NotFound:
            return False
        claimed = (found["study_id"], found["participant"]) == (listing, arrival.person)
        return claimed and found["status"] in ("RESERVED", "ACTIVE")

    def balance(self) -> Balance:
        found = self._api.get(f"/workspaces/{self._workspace}/balance/")
        return Balance(int(found["available_balance"]), found["currency_code"])

    def quote(self, offer: Offer, places: int) -> int:
        self._filters(offer.audience)
        costs = []
        # Whether fees are rounded for each place or once is not published: allow for the dearer.
        for number in {1, places}:
            order = {"reward": offer.reward, "total_available_places": number}
            found = self._api.call("POST", "/study-cost-calculator/", json=order, harmless=True)
            costs.append(int(-(-found["total_cost"] // number)))
        return max(costs)

    def draft(self, offer: Offer, places: int) -> str:
        for study in self._api.pages(f"/projects/{self._project}/studies/"):
            if study.get("internal_name") == offer.reference:
                return str(study["id"])
        study = {
            "name": offer.title,
            "internal_name": offer.reference,
            "description": _paragraphs(offer.description),
            "project": self._project,
            "external_study_url": f"{offer.url}?{PARAMETERS}",
            "prolific_id_option": "url_parameters",
            "completion_codes": [_code(outcome, code) for outcome, code in offer.codes.items()],
            "total_available_places": places,
            "reward": offer.reward,
            "estimated_completion_time": offer.minutes,
            "maximum_allowed_time": offer.time_limit_minutes,
            "device_compatibility": list(offer.audience.devices or DEVICES),
            "filters": self._filters(offer.audience),
            "submissions_config": {
                "max_submissions_per_participant": -1 if offer.repeat else 1,
                "max_concurrent_submissions": offer.simultaneous or -1,
            },
        }
        if offer.content_warning or offer.explicit:
            study["content_warnings"] = ["explicit" if offer.explicit else "sensitive"]
            study["content_warning_details"] = offer.content_warning
        return str(self._api.call("POST", "/studies/", json=study)["id"])

    def publish(self, listing: str, offer: Offer, places: int) -> None:
        study = self._api.get(f"/studies/{listing}/")
        if study["status"] != "UNPUBLISHED":
            return
        if (study["reward"], study["total_available_places"]) != (offer.reward, places):
            raise Declined("The draft's reward or places were edited on Prolific. Put them back.")
        self._transition(listing, "PUBLISH", _RECRUITING)

    def add_places(self, listing: str, offer: Offer, total: int) -> None:
        if self._api.get(f"/studies/{listing}/")["total_available_places"] < total:
            self._api.call("PATCH", f"/studies/{listing}/", json={"total_available_places": total})
        try:
            self.resume(listing)
        except RecruiterError as error:
            # The places are bought, so this is neither a refusal nor a call without effect.
            raise OutcomeUnknown(str(error), retry_after=error.retry_after) from None

    def listing(self, listing: str) -> Listing:
        study, in_use = self._api.get(f"/studies/{listing}/"), self._places_taken(listing)
        places = 0 if study["status"] == "UNPUBLISHED" else int(study["total_available_places"])
        filled = study["status"] in _ENDED and in_use >= places
        return Listing(places, study["status"] in _RECRUITING, in_use, filled)

    def pause(self, listing: str) -> None:
        if self._published_status(listing) == "ACTIVE":
            self._transition(listing, "PAUSE", ("PAUSED", *_ENDED))

    def resume(self, listing: str) -> None:
        if (found := self.listing(listing)).open or found.filled:
            return
        try:
            self._transition(listing, "START", _RECRUITING)
        except Declined as refusal:
            advice = "If the study was stopped on Prolific, only adding a place there reopens it."
            raise Declined(f"{refusal} {advice}") from None

    def stop(self, listing: str) -> None:
        if self._published_status(listing) in ("ACTIVE", "PAUSED"):
            self._transition(listing, "STOP", _ENDED)

    def submissions(self, listing: str) -> list[Submission]:
        rows = self._api.pages("/submissions/", study=listing, ordering="started_at")
        return [Submission(row["id"], row["participant_id"], _status(row)) for row in rows]

    def submission(self, submission: str) -> Submission:
        found = self._api.get(f"/submissions/{submission}/")
        asked = bool(found.get("return_requested"))
        return Submission(found["id"], found["participant"], _status(found), asked)

    def approve(self, submission: str) -> None:
        self._decide(submission, Status.APPROVED, action="APPROVE")

    def reject(self, submission: str, reason: str, category: str = "") -> None:
        grounds = {"message": reason, "rejection_category": category.upper() or "OTHER"}
        self._decide(submission, Status.REJECTED, action="REJECT", **grounds)

    def price_bonus(
        self, listing: str, submission: Submission, *, amount: int, reason: str, key: str
    ) -> Bonus:
        # Only here does Prolific take dollars or pounds, so we check the amount that it read.
        order = {"study_id": listing, "csv_bonuses": f"{submission.id},{to_decimal(amount)}"}
        batch = self._api.call("POST", "/submissions/bonus-payments/", json=order, harmless=True)
        if round(batch["amount"]) != amount:
            raise Declined(f"Prolific read a bonus of {amount} cents as {batch['amount']}.")
        fees = int(-(-batch["total_amount"] // 1)) - amount
        return Bonus(submission, amount, fees, reason, key=batch["id"])

    def pay_bonus(self, bonus: Bonus) -> None:
        self._api.call("POST", f"/bulk-bonus-payments/{bonus.key}/pay/")

    def bonuses_paid(self, submission: str) -> int:
        return round(sum(self._api.get(f"/submissions/{submission}/").get("bonus_payments") or []))

    def reach(self, audience: Audience) -> Reach:
        if audience.filter_set:
            found = self._filter_set(audience)
            audience = replace(
                audience, filter_set_name=found["name"], filter_set_version=found["version"]
            )
        order = {"filters": self._filters(audience), "workspace_id": self._workspace}
        counted = self._api.call("POST", "/eligibility-count/", json=order, harmless=True)
        return Reach(audience, int(counted["count"]))

    def known_filters(self) -> list[KnownFilter]:
        return [described(each) for each in self._known_filters()]

    def total_cost(self, listing: str) -> int:
        found = self._api.get(f"/studies/{listing}/cost/")
        return round(
            sum(
                ((found.get(kind) or {}).get(part) or {}).get("amount") or 0
                for kind in ("rewards", "bonuses")
                for part in ("rewards", "fees", "tax")
            )
        )

    def demographics(self, listing: str) -> dict[str, dict[str, str]]:
        # Without filters, an export may be repeated any number of times.
        sent = self._api.download(f"/studies/{listing}/demographic-export/", json={"filters": []})
        text = sent.decode("utf-8-sig", "replace").replace("\0", "")
        rows = csv.reader(io.StringIO(text, newline=""))
        header = [name.strip().casefold() for name in next(rows, [])]
        if "submission id" not in header:
            raise Declined("Prolific's export has no column of submission ids.")
        people = [dict(zip(header, map(str.strip, row), strict=False)) for row in rows]
        return {
            person.get("submission id", ""): {
                trait: person[column]
                for column, trait in _TRAITS.items()
                if person.get(column, "") not in _WITHHELD
            }
            for person in people
        }

    def recent_messages(self, listing: str) -> list[Message]:
        since = datetime.now(UTC) - _MESSAGES_KEPT
        # The account's other studies may belong to other people, so theirs are left out.
        return self._messages([listing], created_after=f"{since:%Y-%m-%dT%H:%M:%SZ}")

    def send_message(self, listing: str, person: str, text: str) -> None:
        # Prolific does not promise to say which study an earlier message was about.
        earlier = self._messages([listing, None], user_id=person)
        if not any(each.sender != person and _bare(each.text) == _bare(text) for each in earlier):
            message = {"recipient_id": person, "body": text, "study_id": listing}
            self._api.call("POST", "/messages/", json=message)

    def request_return(self, submission: str, reason: str) -> None:
        reasons = {"request_return_reasons": [reason]}
        self._api.call("POST", f"/submissions/{submission}/request-return/", json=reasons)

    def subscribe(self, url: str) -> None:
        if not self._can_hear:
            raise Declined("Set PROLIFIC_WEBHOOK_SECRET first, or every delivery would be refused.")
        order = {
            "workspace_id": self._workspace,
            "event_type": "submission.status.change",
            "target_url": url,
        }
        reply = self._api.request("POST", "/hooks/subscriptions/", json=order)
        made = reply.json().get("results") or reply.json()
        made = made[0] if isinstance(made, list) else made
        proof = {"secret": reply.headers.get("X-Hook-Secret", "")}
        self._api.call("POST", f"/hooks/subscriptions/{made['id']}/", json=proof)

    @staticmethod
    def is_signed(environment: Mapping[str, str], headers: Mapping[str, str], body: bytes) -> bool:
        if not (secret := environment.get("PROLIFIC_WEBHOOK_SECRET", "").strip()):
            return False
        signed = headers.get("X-Prolific-Request-Timestamp", "").encode() + body
        expected = base64.b64encode(hmac.digest(secret.encode(), signed, "sha256"))
        given = headers.get("X-Prolific-Request-Signature", "").encode()
        return hmac.compare_digest(expected, given)

    def _filters(self, audience: Audience) -> list[Filter]:
        if audience.masters:
            raise Declined("Prolific has no Masters. Use the approval rate instead.")
        is_named = audience.countries or audience.languages or audience.filters
        of_set = self._filter_set(audience)["filters"] if audience.filter_set else []
        return chosen_filters(audience, self._known_filters() if is_named else [], of_set)

    def _known_filters(self) -> list[Filter]:
        return list(self._api.get("/filters/", workspace_id=self._workspace)["results"])

    def _filter_set(self, audience: Audience) -> dict[str, Any]:
        version = audience.filter_set_version
        query = {"version_number": version} if version else {}
        with suppress(NotFound):
            found = self._api.get(f"/filter-sets/{audience.filter_set}/", **query)
            if not found.get("is_deleted"):
                return dict(found)
        raise Declined(f"Prolific has no filter set {audience.filter_set}. Copy its id again.")

    def _messages(self, about: list[str | None], **query: str) -> list[Message]:
        return [
            Message(row["sender_id"], html.unescape(row["body"]), _moment(row["sent_at"]))
            for row in self._api.get("/messages/", **query).get("results") or []
            if (row.get("data") or {}).get("study_id") in about
        ]

    def _places_taken(self, listing: str) -> int:
        counts = self._api.get(f"/studies/{listing}/submissions/counts/")
        return sum(int(counts.get(status, 0)) for status in _HOLDING)

    def _published_status(self, listing: str) -> str:
        if (status := self._api.get(f"/studies/{listing}/")["status"]) == "PUBLISHING":
            raise Unavailable("Prolific is still publishing the study.")
        return str(status)

    def _transition(self, listing: str, action: str, expected: tuple[str, ...]) -> None:
        study = self._api.call("POST", f"/studies/{listing}/transition/", json={"action": action})
        if study.get("status") not in expected:
            raise OutcomeUnknown(f"Prolific still shows the study as {study.get('status')}.")

    def _decide(self, submission: str, wanted: Status, **decision: str) -> None:
        found = self._api.call("POST", f"/submissions/{submission}/transition/", json=decision)
        if _status(found) != wanted:
            raise OutcomeUnknown(f"Prolific still shows the submission as {found.get('status')}.")


def _status(submission: dict[str, Any]) -> Status:
    return _STATUSES.get(submission.get("status", "").replace("_", " "), Status.ACTIVE)


def _paragraphs(text: str) -> str:
    """Prolific strips <br>, which would join the lines."""
    lines = filter(None, map(str.strip, text.splitlines()))
    return "".join(f"<p>{html.escape(line, quote=False)}</p>" for line in lines)


def _code(outcome: str, code: str) -> dict[str, Any]:
    kind, reason = _CODES[outcome]
    ask = {"action": "REQUEST_RETURN", "return_reason": reason}
    action = ask if reason else {"action": "MANUALLY_REVIEW"}
    return {"code": code, "code_type": kind, "actions": [action]}


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _bare(text: str) -> str:
    """What is sure to be left of a message once Prolific has sanitised it."""
    return re.sub(r"<[^>]*>|\s", "", text)

"""MTurk's requester API, with its limits and traps. It shares no code with the client."""

import json
import re
from collections.abc import Mapping
from decimal import ROUND_HALF_UP, Decimal
from typing import Any
from urllib.parse import urlencode
from xml.etree import ElementTree

from hits.simulators.server import Charge, Place, Reply, Request, Simulator

KEY_ID = "MADEUPACCESSKEYID"
SITE = "https://workersandbox.mturk.com"
_MASTERS = ("2F1QJWKUDD8XADTFD2Q0G6UTO95ALH", "2ARFPLSP75KLA8M8DH1HTEQVJT3SY6")
_LENGTHS = {
    "Title": 128,
    "Description": 2000,
    "Keywords": 1000,
    "Question": 65535,
    "RequesterAnnotation": 255,
    "UniqueRequestToken": 64,
    "QualificationRequirements": 10,
}
_RANGES = {
    "AssignmentDurationInSeconds": (30, 31_536_000),
    "LifetimeInSeconds": (30, 31_536_000),
    "AutoApprovalDelayInSeconds": (0, 2_592_000),
    "MaxResults": (1, 100),
}
Record = dict[str, Any]


def _error(cause: str, message: str) -> Reply:
    code = f"AWS.MechanicalTurk.{cause}"
    return Reply(400, {"__type": "RequestError", "Message": message, "TurkErrorCode": code})


def _cents(dollars: str) -> int:
    if not re.fullmatch(r"[0-9]+(\.[0-9]{1,2})?", dollars):
        raise _error("InvalidParameterValue", f"{dollars} is not an amount.")
    return int(Decimal(dollars) * 100)


def _fee(cents: int, share: str) -> int:
    return max(1, int((cents * Decimal(share)).to_integral_value(ROUND_HALF_UP)))


class MTurkSimulator(Simulator):
    content_type = "application/x-amz-json-1.1"
    throttled = Reply(400, {"__type": "ThrottlingException", "message": "Rate exceeded"})
    broken = Reply(500, {"__type": "ServiceFault", "Message": "Internal failure."})

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.site = SITE
        self.types: dict[str, Record] = {}
        self.hits: dict[str, Record] = {}
        self.assignments: dict[str, Record] = {}
        self._tokens: dict[str, float] = {}

    def environment(self) -> dict[str, str]:
        return {
            "MTURK_ENDPOINT_URL": self.url,
            "MTURK_SUBMIT_URL": self.site,
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": "made-up-secret-access-key",
        }

    def handle(self, request: Request) -> Reply:
        scope = rf"AWS4-HMAC-SHA256 Credential={KEY_ID}/\d+/us-east-1/mturk-requester/"
        if not re.match(scope, request.headers.get("authorization", "")):
            refusal = {"__type": "UnrecognizedClientException", "message": "Invalid credentials."}
            raise Reply(400, refusal)
        given = request.body
        for name, value in given.items():
            low, high = _RANGES.get(name, (None, None))
            too_long = name in _LENGTHS and len(value) > _LENGTHS[name]
            if too_long or (high and not low <= value <= high):
                raise _error("InvalidParameterValue", f"{name} is out of range.")
            if isinstance(value, str) and any(len(each.encode()) == 4 for each in value):
                raise _error("InvalidParameterValue", f"{name} has an unsupported character.")
        self._approve_overdue()
        operations: dict[str, Any] = {
            "GetAccountBalance": lambda _: {"AvailableBalance": f"{self._available() / 100:.2f}"},
            "CreateHITType": self._create_type,
            "CreateHITWithHITType": self._create_hit,
            "CreateAdditionalAssignmentsForHIT": self._extend,
            "UpdateExpirationForHIT": self._expire,
            "GetHIT": lambda _: {"HIT": self._shown(self._hit(given))},
            "ListHITs": lambda _: _page("HITs", list(self.hits.values()), given, self._shown),
            "ListAssignmentsForHIT": self._list,
            "GetAssignment": lambda _: {"Assignment": self._submitted(given)},
            "ApproveAssignment": lambda _: self._decide(given, "Approved"),
            "RejectAssignment": lambda _: self._decide(given, "Rejected"),
            "SendBonus": self._bonus,
            "ListBonusPayments": self._bonuses,
        }
        target = request.headers.get("x-amz-target", "")
        if operation := operations.get(target.removeprefix("MTurkRequesterServiceV20170117.")):
            return Reply(200, operation(given))
        raise Reply(400, {"__type": "UnknownOperationException"})

    def places(self) -> int:
        return sum(len(hit["slots"]) for hit in self.hits.values())

    def take_place(self, number: int) -> Place | None:
        worker = f"A{number:013}"
        with self.lock:
            for hit in self.hits.values():
                workers = [slot["WorkerId"] for slot in hit["slots"]]
                if None in workers and worker not in workers and hit["Expiration"] > self.now():
                    # A place that was given up keeps its assignment's id.
                    slot = hit["slots"][workers.index(None)]
                    slot["WorkerId"] = worker
                    query = {
                        "assignmentId": slot["AssignmentId"],
                        "hitId": hit["HITId"],
                        "workerId": worker,
                        "turkSubmitTo": self.site,
                    }
                    return Place(slot["AssignmentId"], worker, f"{hit['url']}?{urlencode(query)}")
        return None

    def submit(self, place: Place, url: str, fields: Mapping[str, str]) -> bool:
        with self.lock:
            slot = self.assignments.get(fields.get("assignmentId", ""), {})
            held = slot.get("WorkerId") == place.person and not slot["AssignmentStatus"]
            if not (held and url == f"{self.site}/mturk/externalSubmit" and len(fields) > 1):
                return False
            kind = self.types[self.hits[slot["HITId"]]["HITTypeId"]]
            delay = kind.get("AutoApprovalDelayInSeconds", 2_592_000)
            slot |= {"AssignmentStatus": "Submitted", "AutoApprovalTime": self.now() + delay}
            return True

    def leave(self, place: Place, *, timed_out: bool) -> None:
        with self.lock:
            slot = self.assignments[place.submission]
            if slot["WorkerId"] == place.person and not slot["AssignmentStatus"]:
                slot["WorkerId"] = None

    def _approve_overdue(self) -> None:
        for slot in self.assignments.values():
            if slot["AssignmentStatus"] == "Submitted" and slot["AutoApprovalTime"] < self.now():
                self._decide(slot, "Approved")

    def _price(self, hit_type: str, assignments: int) -> tuple[int, int]:
        kind = self.types[hit_type]
        reward, rules = _cents(kind["Reward"]), kind.get("QualificationRequirements", [])
        fees = _fee(reward, "0.2") * (2 if assignments >= 10 else 1)
        masters = any(rule["QualificationTypeId"] in _MASTERS for rule in rules)
        return reward, fees + (_fee(reward, "0.05") if masters else 0)

    def _available(self) -> int:
        return self.funds - self.spent

    def _afford(self, cents: int) -> None:
        if cents > self._available():
            raise _error("InsufficientFunds", "This Requester has insufficient funds.")

    def _use_token(self, given: Record, cause: str) -> None:
        if token := given.get("UniqueRequestToken"):
            if self._tokens.get(token, 0) > self.now():
                raise _error(cause, f"The request {token} has already been processed.")
            self._tokens[token] = self.now() + 24 * 3600

    def _create_type(self, given: Record) -> Record:
        _cents(given["Reward"])
        same = (key for key, kind in self.types.items() if json.dumps(kind) == json.dumps(given))
        key = next(same, None) or self.new_id().upper()
        self.types[key] = given
        return {"HITTypeId": key}

    def _create_hit(self, given: Record) -> Record:
        if given["HITTypeId"] not in self.types:
            raise _error("HITTypeDoesNotExist", "No such HIT type.")
        question = ElementTree.fromstring(given["Question"])
        url = question.findtext("{*}ExternalURL", "")
        external = question.tag.endswith("2006-07-14/ExternalQuestion.xsd}ExternalQuestion")
        if not (external and url.startswith("https://")):
            raise _error("XMLParseError", "An ExternalQuestion with an HTTPS address is needed.")
        number = given.get("MaxAssignments", 1)
        self._afford(number * sum(self._price(given["HITTypeId"], number)))
        self._use_token(given, "HitAlreadyExists")
        key = self.new_id().upper()
        self.hits[key] = hit = {
            "HITId": key,
            "HITTypeId": given["HITTypeId"],
            "RequesterAnnotation": given.get("RequesterAnnotation", ""),
            "Expiration": self.now() + given["LifetimeInSeconds"],
            "url": url,
            "slots": [],
        }
        self._add_slots(hit, number)
        return {"HIT": self._shown(hit)}

    def _add_slots(self, hit: Record, number: int) -> None:
        for _ in range(number):
            key = self.new_id().upper()
            self.assignments[key] = {"AssignmentId": key, "HITId": hit["HITId"]}
            self.assignments[key] |= {"WorkerId": None, "AssignmentStatus": None}
            hit["slots"].append(self.assignments[key])

    def _extend(self, given: Record) -> Record:
        hit, more = self._hit(given), given["NumberOfAdditionalAssignments"]
        if len(hit["slots"]) < 10 <= len(hit["slots"]) + more:
            raise _error("InvalidMaximumAssignmentsIncrease", "This HIT cannot reach ten.")
        self._use_token(given, "DuplicateRequest")
        self._add_slots(hit, more)
        return {}

    def _expire(self, given: Record) -> Record:
        self._hit(given)["Expiration"] = given["ExpireAt"]
        return {}

    def _hit(self, given: Record) -> Record:
        if given["HITId"] not in self.hits:
            raise _error("HITDoesNotExist", "No such HIT.")
        return self.hits[given["HITId"]]

    def _shown(self, hit: Record) -> Record:
        free = sum(not slot["WorkerId"] for slot in hit["slots"])
        statuses = [slot["AssignmentStatus"] for slot in hit["slots"]]
        return {key: value for key, value in hit.items() if key[0].isupper()} | {
            "MaxAssignments": len(statuses),
            "NumberOfAssignmentsAvailable": free,
            "NumberOfAssignmentsPending": statuses.count(None) - free,
            "NumberOfAssignmentsCompleted": statuses.count("Approved") + statuses.count("Rejected"),
        }

    def _list(self, given: Record) -> Record:
        submitted = [slot for slot in self._hit(given)["slots"] if slot["AssignmentStatus"]]
        return _page("Assignments", submitted, given)

    def _submitted(self, given: Record) -> Record:
        if not self.assignments.get(given["AssignmentId"], {}).get("AssignmentStatus"):
            raise _error("AssignmentDoesNotExist", "No such assignment.")
        return self.assignments[given["AssignmentId"]]

    def _decide(self, given: Record, status: str) -> Record:
        slot = self._submitted(given)
        if slot["AssignmentStatus"] != "Submitted":
            raise _error("InvalidAssignmentState", "This needs a status of: Submitted.")
        if status == "Approved":
            hit = self.hits[slot["HITId"]]
            price = self._price(hit["HITTypeId"], len(hit["slots"]))
            self._afford(sum(price))
            self.charges.append(Charge(slot["AssignmentId"], slot["WorkerId"], "reward", *price))
        slot["AssignmentStatus"] = status
        return {}

    def _bonus(self, given: Record) -> Record:
        slot, cents = self._submitted(given), _cents(given["BonusAmount"])
        if slot["WorkerId"] != given["WorkerId"]:
            raise _error("InvalidParameterValue", "That worker did not submit this assignment.")
        fees = _fee(cents, "0.2")
        self._afford(cents + fees)
        self._use_token(given, "DuplicateRequest")
        self.charges.append(Charge(slot["AssignmentId"], slot["WorkerId"], "bonus", cents, fees))
        return {}

    def _bonuses(self, given: Record) -> Record:
        paid = [
            {"WorkerId": charge.person, "BonusAmount": f"{charge.amount / 100:.2f}"}
            for charge in self.charges
            if (charge.kind, charge.submission) == ("bonus", given["AssignmentId"])
        ]
        return _page("BonusPayments", paid, given)


def _page(key: str, rows: list[Record], given: Record, show: Any = dict) -> Record:
    """A full page names a next one, which may be empty."""
    start, size = int(given.get("NextToken", 0)), given.get("MaxResults", 10)
    shown = [show(row) for row in rows[start : start + size]]
    following = {"NextToken": str(start + size)} if len(shown) == size else {}
    return {key: shown, "NumResults": len(shown), **following}

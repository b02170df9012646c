"""Prolific's API, with its limits and traps. It shares no code with the client."""

import html
import math
import re
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from hits.simulators import prolific_pool as pool
from hits.simulators.server import Charge, Place, Reply, Request, Simulator

TOKEN = "made-up-prolific-token"
BONUS_DELAY_SECONDS = 120
AUTO_APPROVAL_SECONDS = 21 * 24 * 3600
MESSAGES_KEPT_SECONDS = 30 * 24 * 3600
RESEARCHER = "researcher1"
_WORKING = ("RESERVED", "ACTIVE")
_HOLDING = (*_WORKING, "AWAITING REVIEW", "APPROVED")
_UNSUPPORTED_TAG = re.compile(r"</?(?!(?:b|i|em|strong|s|u|h1|h2|ol|ul|li|p)>)\w[^>]*>")
_REJECTION_CATEGORIES = (
    "TOO_QUICKLY TOO_SLOWLY FAILED_INSTRUCTIONS INCOMP_LONGITUDINAL FAILED_CHECK LOW_EFFORT "
    "MALINGERING NO_CODE BAD_CODE NO_DATA UNSUPP_DEVICE OTHER"
)
_DEVICES = {"desktop", "tablet", "mobile"}
_REQUIRED = (
    "name description external_study_url prolific_id_option completion_codes "
    "total_available_places reward estimated_completion_time"
)
_MOVES = {
    ("PUBLISH", "UNPUBLISHED"): "ACTIVE",
    ("PAUSE", "ACTIVE"): "PAUSED",
    ("START", "PAUSED"): "ACTIVE",
    ("START", "AWAITING REVIEW"): "ACTIVE",
    ("STOP", "ACTIVE"): "COMPLETED",
    ("STOP", "PAUSED"): "COMPLETED",
}
Record = dict[str, Any]


def _error(status: int, detail: object) -> Reply:
    return Reply(status, {"error": {"status": status, "title": "Error", "detail": detail}})


def _fees(amount: int) -> int:
    return round(amount / 3)


class ProlificSimulator(Simulator):
    throttled = _error(429, "Request was throttled.")
    broken = _error(500, "Internal server error.")

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.studies: dict[str, Record] = {}
        self.submissions: dict[str, Record] = {}
        self.hooks: dict[str, Record] = {}
        # By id, each version's name and filters.
        self.filter_sets: dict[str, list[Record]] = {}
        self.messages: list[Record] = []
        self.consent_revoked: set[str] = set()
        self._replaced: set[str] = set()
        self._batches: dict[str, list[tuple[Record, int]]] = {}

    def environment(self) -> dict[str, str]:
        return {
            "PROLIFIC_API_URL": f"{self.url}/api/v1",
            "PROLIFIC_API_TOKEN": TOKEN,
            "PROLIFIC_WORKSPACE_ID": "workspace1",
            "PROLIFIC_PROJECT_ID": "project1",
            "PROLIFIC_WEBHOOK_SECRET": "made-up-webhook-secret",
        }

    def handle(self, request: Request) -> Reply:
        if request.headers.get("authorization") != f"Token {TOKEN}":
            raise _error(401, "Invalid token.")
        self._approve_overdue()
        address = urlsplit(request.path)
        given = request.body | dict(parse_qsl(address.query))
        routes: dict[str, Any] = {
            "GET workspaces/workspace1/balance": self._balance,
            "GET filters": lambda _: Reply(200, {"results": pool.FILTERS}),
            r"GET filter-sets/(\w+)": self._filter_set,
            "POST eligibility-count": self._count,
            r"GET studies/(\w+)/cost": self._total_cost,
            r"POST studies/(\w+)/demographic-export": self._export,
            r"POST submissions/(\w+)/request-return": self._request_return,
            "GET messages": self._messages,
            "POST messages": self._send,
            "POST study-cost-calculator": self._cost,
            "GET projects/project1/studies": lambda q: _page(list(self.studies.values()), q),
            "POST studies": self._create,
            r"GET studies/(\w+)": lambda _, study: Reply(200, self._study(study)),
            r"GET studies/(\w+)/submissions/counts": self._counts,
            r"PATCH studies/(\w+)": self._add_places,
            r"POST studies/(\w+)/transition": self._move,
            "GET submissions": self._list,
            r"GET submissions/(\w+)": self._detail,
            r"POST submissions/(\w+)/transition": self._decide,
            "POST submissions/bonus-payments": self._price_bonuses,
            r"POST bulk-bonus-payments/(\w+)/pay": self._pay_bonuses,
            "POST hooks/subscriptions": self._subscribe,
            r"POST hooks/subscriptions/(\w+)": self._confirm_hook,
        }
        for route, handler in routes.items():
            pattern = route.replace(" ", " /api/v1/") + "/"
            if found := re.fullmatch(pattern, f"{request.method} {address.path}"):
                return handler(given, *found.groups())
        raise _error(404, "Not found.")

    def places(self) -> int:
        published = [s for s in self.studies.values() if s["status"] != "UNPUBLISHED"]
        return sum(study["total_available_places"] for study in published)

    def take_place(self, number: int) -> Place | None:
        person = f"{number:024x}"
        with self.lock:
            for study in map(self._study, self.studies):
                limit = study.get("submissions_config", {}).get(
                    "max_submissions_per_participant", 1
                )
                taken = sum(row["participant"] == person for row in self._of(study))
                if study["status"] != "ACTIVE" or not self._free(study) or taken == limit:
                    continue
                if sum(row["status"] in _WORKING for row in self._of(study)) == _at_once(study):
                    continue
                key = self.new_id()
                self.submissions[key] = {
                    "id": key,
                    "study_id": study["id"],
                    "participant": person,
                    "status": "ACTIVE",
                    "entered_code": None,
                    "return_requested": None,
                    "bonuses": [],
                }
                if not self._free(study):
                    self._replaced |= {
                        r["id"] for r in self._of(study) if r["status"] == "TIMED-OUT"
                    }
                url = study["external_study_url"]
                values = {"PROLIFIC_PID": person, "STUDY_ID": study["id"], "SESSION_ID": key}
                for name, value in values.items():
                    url = url.replace(f"{{{{%{name}%}}}}", value)
                return Place(key, person, url)
        return None

    def submit(self, place: Place, url: str, fields: Mapping[str, str]) -> bool:
        page, _, code = url.partition("?cc=")
        with self.lock:
            row = self.submissions[place.submission]
            study = self._study(row["study_id"])
            # Someone who ran out of time can still submit, until another person has their place.
            late = row["status"] == "TIMED-OUT" and row["id"] not in self._replaced
            if not (row["status"] in _WORKING or (late and self._free(study))):
                return False
            if page != "https://app.prolific.com/submissions/complete":
                return False
            codes = study["completion_codes"]
            actions = [a["action"] for c in codes if c["code"] == code for a in c["actions"]]
            row |= {"status": "AWAITING REVIEW", "entered_code": code, "completed": self.now()}
            row["return_requested"] = self._moment() if "REQUEST_RETURN" in actions else None
            if "AUTOMATICALLY_APPROVE" in actions:
                self._decide({"action": "APPROVE"}, row["id"])
            return True

    def leave(self, place: Place, *, timed_out: bool) -> None:
        with self.lock:
            row = self.submissions[place.submission]
            if row["status"] in _WORKING or (row["status"] == "AWAITING REVIEW" and not timed_out):
                self._vacate(row, "TIMED-OUT" if timed_out else "RETURNED")

    def write(self, sender: str, recipient: str, study: str, text: str) -> None:
        """A message between the researcher and a participant. Prolific sanitises its text."""
        self.messages.append(
            {
                "id": self.new_id(),
                "sender_id": sender,
                "body": html.escape(text),
                "sent_at": self._moment(),
                "channel_id": recipient if sender == RESEARCHER else sender,
                "data": {"study_id": study},
            }
        )

    def _of(self, study: Record) -> list[Record]:
        return [row for row in self.submissions.values() if row["study_id"] == study["id"]]

    def _free(self, study: Record) -> int:
        taken = sum(row["status"] in _HOLDING for row in self._of(study))
        return max(0, study["total_available_places"] - taken)

    def _study(self, key: str) -> Record:
        study = _find(self.studies, key)
        statuses = {row["status"] for row in self._of(study)}
        filled = not self._free(study) and statuses.isdisjoint(_WORKING)
        if filled and study["status"] in ("ACTIVE", "AWAITING REVIEW"):
            study["status"] = "AWAITING REVIEW" if "AWAITING REVIEW" in statuses else "COMPLETED"
        return study

    def _vacate(self, row: Record, status: str) -> None:
        """A filled study that loses a submission is paused, and does not refill by itself."""
        if (study := self._study(row["study_id"]))["status"] == "AWAITING REVIEW":
            study["status"] = "PAUSED"
        row["status"] = status

    def _approve_overdue(self) -> None:
        for row in self.submissions.values():
            waited = self.now() - row.get("completed", math.inf)
            if row["status"] == "AWAITING REVIEW" and waited > AUTO_APPROVAL_SECONDS:
                self._decide({"action": "APPROVE"}, row["id"])

    def _available(self) -> int:
        held = 0
        for study in map(self._study, self.studies):
            if study["status"] != "UNPUBLISHED":
                over = study["status"] == "COMPLETED"
                places = study["total_available_places"] - over * self._free(study)
                held += places * (study["reward"] + _fees(study["reward"]))
        bonuses = sum(c.amount + c.fees for c in self.charges if c.kind == "bonus")
        return self.funds - held - bonuses

    def _afford(self, amount: int, times: int = 1) -> None:
        if times * (amount + _fees(amount)) > self._available():
            raise _error(400, "Insufficient funds.")

    def _balance(self, given: Record) -> Reply:
        return Reply(200, {"currency_code": self.currency, "available_balance": self._available()})

    def _count(self, given: Record) -> Reply:
        _check_filters(given["filters"])
        return Reply(200, {"count": pool.count_eligible(given["filters"])})

    def _filter_set(self, given: Record, key: str) -> Reply:
        versions = _find(self.filter_sets, key)
        number = int(given.get("version_number", len(versions)))
        return Reply(200, {"id": key, "version": number, **versions[number - 1]})

    def _total_cost(self, given: Record, key: str) -> Reply:
        own = {row["id"] for row in self._of(self._study(key))}

        def breakdown(kind: str) -> Record:
            paid = [c for c in self.charges if c.kind == kind and c.submission in own]
            sums = {"rewards": sum(c.amount for c in paid), "fees": sum(c.fees for c in paid)}
            parts = (sums | {"tax": 0}).items()
            return {name: {"amount": float(n), "currency": self.currency} for name, n in parts}

        return Reply(200, {"rewards": breakdown("reward"), "bonuses": breakdown("bonus")})

    def _export(self, given: Record, key: str) -> Reply:
        lines: list[Any] = []
        for row in self._of(self._study(key)):
            own = pool.demographics(row["participant"])
            if row["status"] == "RETURNED" or row["participant"] in self.consent_revoked:
                own = dict.fromkeys(own, "CONSENT_REVOKED")
            ids = {"Submission id": row["id"], "Participant id": row["participant"]}
            line = ids | {"Status": row["status"]} | own
            lines += [line.values()] if lines else [line.keys(), line.values()]
        text = "".join(",".join(map(str, line)) + "\r\n" for line in lines)
        return Reply(200, text, {"Content-Type": "text/csv"})

    def _request_return(self, given: Record, key: str) -> Reply:
        """Each repeat writes to the person again."""
        row, reasons = _find(self.submissions, key), given.get("request_return_reasons")
        if not (isinstance(reasons, list) and reasons):
            raise _error(400, {"request_return_reasons": ["This field is required."]})
        row["return_requested"] = self._moment()
        text = f"Please return your submission. {' '.join(reasons)}"
        self.write(RESEARCHER, row["participant"], row["study_id"], text)
        names = ("id", "status", "participant", "return_requested")
        return Reply(200, {name: row[name] for name in names})

    def _send(self, given: Record) -> Reply:
        if not all(given.get(name) for name in ("recipient_id", "body", "study_id")):
            raise _error(400, "A message needs a recipient, a body and a study.")
        self.write(RESEARCHER, given["recipient_id"], given["study_id"], given["body"])
        return Reply(204, None)

    def _messages(self, given: Record) -> Reply:
        person, after = given.get("user_id"), given.get("created_after")
        since = datetime.fromisoformat(after).timestamp() if after else 0
        if not (person or after) or (after and since < self.now() - MESSAGES_KEPT_SECONDS):
            raise _error(400, "Give user_id, or a created_after within the last 30 days.")
        found = [
            message
            for message in self.messages
            if person in (None, message["channel_id"])
            and datetime.fromisoformat(message["sent_at"]).timestamp() > since
        ]
        return Reply(200, {"results": found})

    def _moment(self) -> str:
        return datetime.fromtimestamp(self.now(), UTC).isoformat()

    def _cost(self, given: Record) -> Reply:
        each = given["reward"] + _fees(given["reward"])
        return Reply(200, {"total_cost": each * given["total_available_places"]})

    def _create(self, given: Record) -> Reply:
        if missing := [name for name in _REQUIRED.split() if not given.get(name)]:
            raise _error(400, {name: ["This field is required."] for name in missing})
        minutes, codes = given["estimated_completion_time"], given["completion_codes"]
        if given.get("maximum_allowed_time", math.inf) < 2 + 2 * minutes + 2 * math.sqrt(minutes):
            raise _error(400, {"maximum_allowed_time": ["Too short."]})
        if given["reward"] * 60 < minutes * {"GBP": 600, "USD": 800}[self.currency]:
            raise _error(400, {"reward": ["Below the minimum hourly rate."]})
        if len({code["code"] for code in codes}) < len(codes):
            raise _error(400, {"completion_codes": ["Codes must be unique."]})
        _check_filters(given.get("filters") or [])
        if given.get("filters") and given.get("filter_set_id"):
            raise _error(400, {"filter_set_id": ["Cannot be combined with filters."]})
        if not set(given.get("device_compatibility", [])) <= _DEVICES:
            raise _error(400, {"device_compatibility": ["Not a valid choice."]})
        if _at_once(given) != -1 and _at_once(given) < 1:
            raise _error(400, {"submissions_config": ["Give -1, or 1 or more."]})
        if given.get("content_warnings", []) not in ([], ["sensitive"], ["explicit"]):
            raise _error(400, {"content_warnings": ["Choose one of sensitive and explicit."]})
        key, shown = self.new_id(), _UNSUPPORTED_TAG.sub("", given["description"])
        self.studies[key] = given | {"id": key, "status": "UNPUBLISHED", "description": shown}
        return Reply(201, self._study(key))

    def _add_places(self, given: Record, key: str) -> Reply:
        study = self._study(key)
        more = given.get("total_available_places", 0) - study["total_available_places"]
        if set(given) != {"total_available_places"} or more < 0:
            raise _error(400, "Only the places can change, and only upwards.")
        self._afford(study["reward"], more)
        study["total_available_places"] += more
        # One that is paused, or awaiting review, stays so until it is started.
        if more and study["status"] == "COMPLETED":
            study["status"] = "ACTIVE"
        return Reply(200, self._study(key))

    def _move(self, given: Record, key: str) -> Reply:
        study = self._study(key)
        if not (status := _MOVES.get((given["action"], study["status"]))):
            raise _error(400, f"Cannot {given['action']} a study that is {study['status']}.")
        if given["action"] == "PUBLISH":
            self._afford(study["reward"], study["total_available_places"])
        study["status"] = status
        return Reply(200, self._study(key))

    def _counts(self, given: Record, key: str) -> Reply:
        return Reply(200, Counter(row["status"] for row in self._of(self._study(key))))

    def _list(self, given: Record) -> Reply:
        names = {"id": "id", "participant_id": "participant", "study_code": "entered_code"}
        rows = self._of(_find(self.studies, given["study"]))
        listed = [{k: row[v] for k, v in names.items()} | {"status": row["status"]} for row in rows]
        return _page(listed, given)

    def _detail(self, given: Record, key: str) -> Reply:
        row = dict(_find(self.submissions, key))
        paid = [amount for amount, shown in row.pop("bonuses") if shown <= self.now()]
        return Reply(200, row | {"bonus_payments": paid})

    def _decide(self, given: Record, key: str) -> Reply:
        row = _find(self.submissions, key)
        wanted = {"APPROVE": "APPROVED", "REJECT": "REJECTED"}[given["action"]]
        category = given.get("rejection_category")
        reasoned = (
            len(given.get("message", "")) >= 100 and category in _REJECTION_CATEGORIES.split()
        )
        if wanted == "REJECTED" and not reasoned:
            raise _error(400, {"message": ["Give a category and at least 100 characters."]})
        if row["status"] not in (wanted, "AWAITING REVIEW"):
            raise _error(400, f"A submission that is {row['status']} cannot be {wanted}.")
        if wanted == "APPROVED" != row["status"]:
            reward = self.studies[row["study_id"]]["reward"]
            self.charges.append(Charge(key, row["participant"], "reward", reward, _fees(reward)))
            row["status"] = wanted
        elif wanted == "REJECTED" != row["status"]:
            row["rejection_category"] = category
            self._vacate(row, wanted)
        return self._detail(given, key)

    def _price_bonuses(self, given: Record) -> Reply:
        rows, batch = self._of(_find(self.studies, given["study_id"])), []
        for line in given["csv_bonuses"].splitlines():
            who, amount = line.split(",")
            if not (row := next((r for r in rows if who in (r["id"], r["participant"])), None)):
                raise _error(400, f"{who} is not in this study.")
            batch.append((row, int(Decimal(amount) * 100)))
        self._batches[key := self.new_id()] = batch
        total, fees = sum(c for _, c in batch), sum(_fees(cents) for _, cents in batch)
        return Reply(
            201, {"id": key, "amount": total, "fees": fees, "vat": 0, "total_amount": total + fees}
        )

    def _pay_bonuses(self, given: Record, key: str) -> Reply:
        """Each repeat pays again, and the record shows it only later."""
        for row, cents in _find(self._batches, key):
            self._afford(cents)
            self.charges.append(Charge(row["id"], row["participant"], "bonus", cents, _fees(cents)))
            row["bonuses"].append((cents, self.now() + BONUS_DELAY_SECONDS))
        return Reply(202, "The payment has been accepted.")

    def _subscribe(self, given: Record) -> Reply:
        if not given["target_url"].startswith("https://"):
            raise _error(400, {"target_url": ["Must be HTTPS."]})
        key, secret = self.new_id(), self.new_id()
        self.hooks[key] = given | {"secret": secret, "is_enabled": False}
        return Reply(201, {"results": [{"id": key}]}, {"X-Hook-Secret": secret})

    def _confirm_hook(self, given: Record, key: str) -> Reply:
        hook = _find(self.hooks, key)
        if given["secret"] != hook["secret"]:
            raise _error(400, "Wrong secret.")
        hook["is_enabled"] = True
        return Reply(200, {"id": key})


def _check_filters(filters: list[Record]) -> None:
    if not all(map(pool.is_valid, filters)):
        raise _error(400, {"filters": ["Unknown filter or choice."]})


def _at_once(study: Record) -> int:
    return int(study.get("submissions_config", {}).get("max_concurrent_submissions", -1))


def _find(records: dict[str, Any], key: str) -> Any:
    if key not in records:
        raise _error(404, "Not found.")
    return records[key]


def _page(rows: list[Record], query: Record) -> Reply:
    """The description promises `results` alone: no count, and no link to the next page."""
    number, size = int(query.get("page", 1)), min(int(query.get("page_size", 20)), 100)
    if number > 1 and (number - 1) * size >= len(rows):
        raise _error(404, "Invalid page.")
    return Reply(200, {"results": rows[(number - 1) * size : number * size]})

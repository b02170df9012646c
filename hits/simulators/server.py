"""What the simulators share: a loopback server, injected faults, and a record of money spent."""

import json
import math
import random
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import RLock, Thread
from typing import Any, Self


class Fault(StrEnum):
    THROTTLE = "throttle"
    ERROR_BEFORE = "error_before"
    ERROR_AFTER = "error_after"
    TIMEOUT_BEFORE = "timeout_before"
    TIMEOUT_AFTER = "timeout_after"
    HANG_UP_AFTER = "hang_up_after"


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: Mapping[str, str]
    body: dict[str, Any]

    @property
    def name(self) -> str:
        return f"{self.method} {self.path} {self.headers.get('x-amz-target', '')}"


@dataclass
class Reply(Exception):
    """Returned for a success, and raised for a refusal."""

    status: int
    body: Any
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Charge:
    submission: str
    person: str
    kind: str
    amount: int
    fees: int


@dataclass(frozen=True)
class Place:
    """A place that someone took, and the address that they are sent to."""

    submission: str
    person: str
    url: str


class Simulator(ABC):
    """Researchers reach it over HTTP. Its participants call the methods from `take_place` on."""

    content_type = "application/json"
    throttled: Reply
    broken: Reply

    def __init__(self, *, funds: int = 10**8, currency: str = "USD", seed: int = 0) -> None:
        self.funds, self.currency = funds, currency
        self.charges: list[Charge] = []
        # The share of reads and of writes that meet a fault.
        self.read_faults = self.write_faults = 0.0
        self.injected: Counter[Fault] = Counter()
        # The seconds that a throttled client is told to wait, and how often one did not.
        self.retry_after = self.too_early = 0
        self._throttled_until = 0.0
        self.lock = RLock()
        self._planned: list[tuple[str, Fault]] = []
        self._chance = random.Random(seed)
        self._ids = random.Random(f"ids {seed}")
        self._skipped = 0.0

    def __enter__(self) -> Self:
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.simulator = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    @property
    def spent(self) -> int:
        return sum(charge.amount + charge.fees for charge in self.charges)

    def now(self) -> float:
        return time.time() + self._skipped

    def skip(self, seconds: float) -> None:
        self._skipped += seconds

    def new_id(self) -> str:
        return f"{self._ids.getrandbits(96):024x}"

    def fail_next(self, request: str, fault: Fault) -> None:
        """Spoil the next request whose method, path or operation holds this text."""
        self._planned.append((request, fault))

    def respond(self, request: Request) -> tuple[Reply | None, Fault | None]:
        with self.lock:
            if self.now() < self._throttled_until:
                self.too_early += 1
                return self._throttle(), Fault.THROTTLE
            fault = self._fault(request)
            if fault:
                self.injected[fault] += 1
            if fault == Fault.THROTTLE:
                self._throttled_until = self.now() + self.retry_after
                return self._throttle(), fault
            if fault in (Fault.ERROR_BEFORE, Fault.TIMEOUT_BEFORE):
                return self.broken if fault == Fault.ERROR_BEFORE else None, fault
            try:
                reply = self.handle(request)
            except Reply as refusal:
                reply = refusal
            # Serialised under the lock, so that it shows one moment.
            reply = Reply(reply.status, json.loads(json.dumps(reply.body)), reply.headers)
            return {None: reply, Fault.ERROR_AFTER: self.broken}.get(fault), fault

    def _throttle(self) -> Reply:
        seconds = max(0, math.ceil(self._throttled_until - self.now()))
        return Reply(self.throttled.status, self.throttled.body, {"Retry-After": str(seconds)})

    def _fault(self, request: Request) -> Fault | None:
        for planned in self._planned:
            if planned[0] in request.name:
                self._planned.remove(planned)
                return planned[1]
        reads = request.method == "GET" or ".Get" in request.name or ".List" in request.name
        if self._chance.random() < (self.read_faults if reads else self.write_faults):
            return self._chance.choice(list(Fault))
        return None

    @abstractmethod
    def environment(self) -> dict[str, str]:
        """The made-up credentials and the address that lead a client here."""

    @abstractmethod
    def handle(self, request: Request) -> Reply: ...

    @abstractmethod
    def places(self) -> int:
        """How many places were bought."""

    @abstractmethod
    def take_place(self, number: int) -> Place | None:
        """Person `number` takes a free place, if there is one for them."""

    @abstractmethod
    def submit(self, place: Place, url: str, fields: Mapping[str, str]) -> bool:
        """The person follows the last page's link or form. False if it came too late."""

    @abstractmethod
    def leave(self, place: Place, *, timed_out: bool) -> None:
        """The person returns their place, or runs out of time."""


class _Server(ThreadingHTTPServer):
    simulator: Simulator
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 120

    def handle(self) -> None:
        with suppress(OSError):  # A client that gave up.
            super().handle()

    def answer(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        if len(sent := self.rfile.read(length)) < length:
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, json.loads(sent or "{}"))
        reply, fault = self.server.simulator.respond(request)
        if reply is None:
            self.close_connection = True
            if fault != Fault.HANG_UP_AFTER:
                self.rfile.read(1)  # Silence, until the client's own time-out.
            return
        # A reply that names its own type is already text.
        body = (reply.body if "Content-Type" in reply.headers else json.dumps(reply.body)).encode()
        body = b"" if reply.status == 204 else body
        self.send_response(reply.status)
        self.send_header("Content-Length", str(len(body)))
        usual = {"Content-Type": self.server.simulator.content_type}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = answer

    def log_message(self, format: str, *arguments: Any) -> None:
        pass

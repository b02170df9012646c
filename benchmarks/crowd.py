"""Simulated people who answer over real HTTP, each on a connection of their own."""

import random
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from itertools import count
from threading import Event, Thread
from typing import Protocol
from urllib.parse import urlencode

_HIDDEN = re.compile(r'type="hidden" name="(\w+)" value="([^"]*)"')
_FORM = {"Content-Type": "application/x-www-form-urlencoded"}
_RETRY_SECONDS = 0.1


class Unexpected(Exception):
    """A reply other than the one that the person was owed."""


@dataclass
class Record:
    """What the clients saw, whatever the server believes."""

    # By serial number, which travels as the answer's page time.
    acknowledged: dict[int, dict[str, object]] = field(default_factory=dict)
    finishers: list[list[int]] = field(default_factory=list)
    answered_at: list[float] = field(default_factory=list)
    answer_seconds: list[float] = field(default_factory=list)
    arrival_seconds: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    retries: list[str] = field(default_factory=list)
    serials: count = field(default_factory=lambda: count(1))


class Person(Protocol):
    def arrive(self) -> None: ...

    def answer(self) -> bool:
        """Send one answer and get the next page. False once that page asks nothing more."""


class Browser:
    """With `persistent`, it sends a request until it is answered, as our pages do."""

    def __init__(self, port: int, record: Record, *, persistent: bool = False) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=120)
        self._record, self._persistent = record, persistent
        self._cookie: dict[str, str] = {}
        self.path = ""

    def open(self, path: str, body: str | None = None, headers: dict[str, str] = _FORM) -> str:
        """A GET, or with a body a POST. It follows redirects."""
        while True:
            try:
                return self._request(path, body, headers)
            except (OSError, HTTPException) as error:
                self._connection.close()
                if not self._persistent:
                    raise
                self._record.retries.append(type(error).__name__)
                time.sleep(_RETRY_SECONDS)

    def close(self) -> None:
        self._connection.close()

    def _request(self, path: str, body: str | None, headers: dict[str, str]) -> str:
        method, content = ("GET", None) if body is None else ("POST", body.encode())
        self._connection.request(method, path, content, headers | self._cookie)
        reply = self._connection.getresponse()
        page = reply.read().decode()
        if cookie := reply.getheader("Set-Cookie"):
            self._cookie = {"Cookie": cookie.partition(";")[0]}
        if reply.status == 302:
            return self._request(reply.getheader("Location", ""), None, {})
        if reply.status >= 500 or reply.status == 429:
            raise HTTPException(f"Status {reply.status}")
        if reply.status != 200:
            raise Unexpected(f"Status {reply.status}")
        self.path = path
        return page


class Rater:
    """One of our participants. The whole crowd comes from one address."""

    def __init__(self, browser: Browser, entry: str, number: int, record: Record) -> None:
        self._browser, self._record = browser, record
        self._entry, self._chance = f"{entry}?id=simulated-{number}", random.Random(number)
        self._hidden: dict[str, str] = {}
        self._given: list[int] = []

    def arrive(self) -> None:
        self._read(self._browser.open(self._entry))
        self._send(self._entry, {"consent": "yes"})
        if "step" not in self._hidden:
            raise Unexpected("Turned away")
        self._send(self._browser.path, {})  # The instructions.

    def answer(self) -> bool:
        serial, step = next(self._record.serials), int(self._hidden["step"])
        fits, confidence = self._chance.choice(["yes", "no"]), self._chance.randint(1, 5)
        values: dict[str, object] = {"fits": fits, "confidence": confidence}
        page = self._send(self._browser.path, values | {"page_ms": serial})
        finished = 'id="completion-code"' in page
        if not finished and self._hidden.get("step") != str(step + 1):
            raise Unexpected(f"Step {self._hidden.get('step')} came after step {step}")
        self._record.acknowledged[serial] = values
        self._given.append(serial)
        if finished:
            self._record.finishers.append(self._given)
        return not finished

    def _send(self, path: str, values: dict[str, object]) -> str:
        return self._read(self._browser.open(path, urlencode(self._hidden | values)))

    def _read(self, page: str) -> str:
        self._hidden = dict(_HIDDEN.findall(page))
        return page


class Crowd:
    def __init__(
        self,
        port: int,
        person: Callable[[Browser, int, Record], Person],
        *,
        persistent: bool = False,
    ) -> None:
        self.record = Record()
        self._port, self._person, self._persistent = port, person, persistent
        self._numbers, self._stop = count(1), Event()
        self._seats: list[Thread] = []

    def start(self, *, people: int, within: float = 0, pause: float = 0) -> None:
        """They arrive at random within that many seconds. Whoever finishes is replaced."""
        chance = random.Random(0)
        for _ in range(people):
            seat = Thread(target=self._sit, args=(chance.uniform(0, within), pause), daemon=True)
            self._seats.append(seat)
            seat.start()

    def stop(self) -> Record:
        self._stop.set()
        for seat in self._seats:
            seat.join()
        return self.record

    def _sit(self, delay: float, pause: float) -> None:
        record = self.record
        while not self._stop.wait(delay):
            browser, delay = Browser(self._port, record, persistent=self._persistent), 0
            person, more = self._person(browser, next(self._numbers), record), True
            try:
                started = time.monotonic()
                person.arrive()
                record.arrival_seconds.append(time.monotonic() - started)
                while more and not self._stop.wait(pause):
                    started = time.monotonic()
                    more = person.answer()
                    record.answered_at.append(now := time.monotonic())
                    record.answer_seconds.append(now - started)
            except (OSError, HTTPException, Unexpected) as error:
                record.errors.append(f"{type(error).__name__}: {error}")
                delay = 1
            finally:
                browser.close()

"""Simulated people who answer over real HTTP, each on a connection of their own."""

import html
import random
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from itertools import count
from threading import Event, Thread
from typing import Protocol
from urllib.parse import urlencode, urlsplit

from hits.simulators.server import Simulator

_HIDDEN = re.compile(r'type="hidden" name="(\w+)" value="([^"]*)"')
_EXIT = re.compile(r'id="exit"[^>]* href="([^"]*)"')
_FORM = {"Content-Type": "application/x-www-form-urlencoded"}
_RETRY_SECONDS = 0.1
# One person in this many gives the same answer throughout, and should be flagged for it.
CARELESS_EVERY = 10
# A serial number travels as a page time in milliseconds, which must not look hurried.
_FIRST_SERIAL = 10_000


class Unexpected(Exception):
    """A reply other than the one that the person was owed."""


@dataclass
class Record:
    """What the clients saw, whatever the server believes."""

    # By serial number, which travels as the answer's page time.
    acknowledged: dict[int, dict[str, object]] = field(default_factory=dict)
    finishers: list[list[int]] = field(default_factory=list)
    careless_finishers: list[int] = field(default_factory=list)
    answered_at: list[float] = field(default_factory=list)
    answer_seconds: list[float] = field(default_factory=list)
    # Of the last answers alone, which also settle the flags and give the completion code.
    finish_seconds: list[float] = field(default_factory=list)
    arrival_seconds: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    retries: list[str] = field(default_factory=list)
    serials: count = field(default_factory=lambda: count(_FIRST_SERIAL))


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
        self._browser, self._record, self._number = browser, record, number
        self._is_careless, self._page = number % CARELESS_EVERY == 0, ""
        self._read_at = 0.0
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
        if self._is_careless:
            fits, confidence = "yes", 5
        values: dict[str, object] = {"fits": fits, "confidence": confidence}
        page = self._send(self._browser.path, values | self._measured(serial))
        finished = 'id="completion-code"' in page
        if not finished and self._hidden.get("step") != str(step + 1):
            raise Unexpected(f"Step {self._hidden.get('step')} came after step {step}")
        self._record.acknowledged[serial] = values
        self._given.append(serial)
        if finished:
            self._record.finishers.append(self._given)
            self._record.careless_finishers += [self._number] * self._is_careless
        return not finished

    def _measured(self, serial: int) -> dict[str, object]:
        return {"page_ms": serial}

    def _send(self, path: str, values: dict[str, object]) -> str:
        return self._read(self._browser.open(path, urlencode(self._hidden | values)))

    def _read(self, page: str) -> str:
        self._hidden, self._page = dict(_HIDDEN.findall(page)), page
        self._read_at = time.monotonic()
        return page


class PaidRater(Rater):
    """Takes a place from a recruiter's simulator, and hands the completion code in to it."""

    def __init__(self, browser: Browser, market: Simulator, number: int, record: Record) -> None:
        super().__init__(browser, "", number, record)
        if not (place := market.take_place(number)):
            raise Unexpected("The recruiter has no place")
        address = urlsplit(place.url)  # Only its path is opened, on the browser's own server.
        self._entry, self._market, self._place = f"{address.path}?{address.query}", market, place

    def answer(self) -> bool:
        if more := super().answer():
            return more
        way_out = _EXIT.search(self._page)
        if not (way_out and self._market.submit(self._place, html.unescape(way_out[1]), {})):
            raise Unexpected("The recruiter refused the completion code")
        return False

    def _measured(self, serial: int) -> dict[str, object]:
        """What a person's browser reports, since a paid study flags those who look like scripts."""
        return {"page_ms": round((time.monotonic() - self._read_at) * 1000), "signals": "acted"}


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

    def start(
        self, *, people: int, within: float = 0, pause: float = 0, replaced: bool = True
    ) -> None:
        """They arrive at random within that many seconds, and are `replaced` when they finish."""
        chance = random.Random(0)
        self._stop.clear()
        for _ in range(people):
            arguments = (chance.uniform(0, within), pause, replaced)
            self._seats.append(seat := Thread(target=self._sit, args=arguments, daemon=True))
            seat.start()

    def stop(self) -> Record:
        self._stop.set()
        return self.join()

    def join(self) -> Record:
        while self._seats:
            self._seats.pop().join()
        return self.record

    def _sit(self, delay: float, pause: float, replaced: bool) -> None:
        while not self._stop.wait(delay):
            browser, delay = Browser(self._port, self.record, persistent=self._persistent), 0
            try:
                self._work(self._person(browser, next(self._numbers), self.record), pause)
            except (OSError, HTTPException, Unexpected) as error:
                self.record.errors.append(f"{type(error).__name__}: {error}")
                delay = 1
            finally:
                browser.close()
            if not replaced:
                return

    def _work(self, person: Person, pause: float) -> None:
        record, started, more = self.record, time.monotonic(), True
        person.arrive()
        record.arrival_seconds.append(time.monotonic() - started)
        while more and not self._stop.wait(pause):
            started = time.monotonic()
            more = person.answer()
            record.answered_at.append(now := time.monotonic())
            record.answer_seconds.append(now - started)
            if not more:
                record.finish_seconds.append(now - started)


def error_count(record: Record) -> int:
    """Also prints each kind of error once."""
    for error in set(record.errors):
        print(error, file=sys.stderr)
    return len(record.errors)

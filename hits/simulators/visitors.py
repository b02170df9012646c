"""Simulated people who come from a recruiter's simulator. Some leave or run out of time."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from urllib.parse import urlsplit

import httpx
from lxml import html

from hits.raters import SimulatedRater
from hits.simulators.server import Place, Simulator

MISHAPS = ("returns", "abandons", "finishes late")
RELOADS = 3


class Visitors:
    """Whatever host a listing names, they only ever open its path on `site`."""

    def __init__(
        self,
        simulator: Simulator,
        site: httpx.Client,
        rater: Callable[[int], SimulatedRater],
        *,
        seed: int = 0,
        mishap_share: float = 0.1,
        places_each: int = 1,
        first_mishaps: Sequence[str] = (),
    ) -> None:
        self.finished: list[Place] = []
        self.behaviour: Counter[str] = Counter()
        self._simulator, self._site, self._rater = simulator, site, rater
        self._chance = random.Random(seed)
        self._mishap_share, self._places_each = mishap_share, places_each
        self._arrivals, self._first_mishaps = 0, list(first_mishaps)
        self._late: list[tuple[int, Place, httpx.URL]] = []

    def send_next(self) -> bool:
        """Have one person take a place and work or leave. False if no place was free."""
        number = self._arrivals // self._places_each + 1
        if not (place := self._simulator.take_place(number)):
            # Someone who has had every place that is open to them makes way for the next person.
            self._arrivals += -self._arrivals % self._places_each
            return False
        self._arrivals += 1
        mishap = self._chance.random() < self._mishap_share and self._chance.choice(MISHAPS)
        if self._first_mishaps:
            mishap = self._first_mishaps.pop()
        self.behaviour[mishap or "finishes"] += 1
        address = urlsplit(place.url)
        page = self._work(number, f"{address.path}?{address.query}", 1 if mishap else None)
        if page is None or page.url.path == address.path:  # Turned away.
            self._simulator.leave(place, timed_out=False)
        elif not self._hand_in(place, page):
            self._simulator.leave(place, timed_out=bool(mishap) and mishap != "returns")
            if mishap == "finishes late":
                self._late.append((number, place, page.url))
        return True

    def bring_back_late(self) -> None:
        """Those who ran out of time pick up their page again, and finish."""
        while self._late:
            number, place, url = self._late.pop()
            if page := self._work(number, url, None):
                self._hand_in(place, page)

    def _work(self, number: int, url: str | httpx.URL, pages: int | None) -> httpx.Response | None:
        for _ in range(RELOADS):
            try:
                return self._rater(number).work(self._site, url, pages)
            except httpx.HTTPStatusError as error:
                if error.response.status_code not in (403, 503):
                    raise
        return None

    def _hand_in(self, place: Place, page: httpx.Response) -> bool:
        for way_out in html.fromstring(page.text).xpath("id('exit')"):
            fields = dict(way_out.form_values()) if way_out.tag == "form" else {}
            self._simulator.submit(place, way_out.get("action") or way_out.get("href"), fields)
            self.finished.append(place)
            return True
        return False

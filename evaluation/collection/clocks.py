"""What is measured about a page, besides its answers. A broken measure never costs the answer."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.core.signing import BadSignature, Signer
from django.http import HttpRequest

_MAX_MS = 2**31 - 1
# What a browser can report about a page, and that in words.
_BASIC_SIGNALS = {"hidden": "out of view", "pasted": "pasted text", "automated": "automated"}
# The others are kept only in a study that records signs.
SIGNALS = _BASIC_SIGNALS | {
    "acted": "a key, click or touch",
    "copied": "copied from the case",
    "away": "came back from another window",
    "untyped": "text that was not typed",
}


@dataclass(frozen=True)
class Measures:
    page_ms: int | None
    server_ms: int | None
    signals: list[str]

    def shared_by(self, trials: int) -> "Measures":
        """Each trial of a page gets an equal share of its times, and all of its signals."""
        if trials == 1:
            return self
        page, server = (ms and round(ms / trials) for ms in (self.page_ms, self.server_ms))
        return replace(self, page_ms=page, server_ms=server)


def measures(request: HttpRequest, *, with_signs: bool) -> Measures:
    reported = set(request.POST.get("signals", "").split())
    if "Headless" in request.headers.get("User-Agent", ""):
        reported.add("automated")
    signals = [
        signal for signal in (SIGNALS if with_signs else _BASIC_SIGNALS) if signal in reported
    ]
    return Measures(page_ms(request.POST), _server_ms(request.POST), signals)


def page_ms(posted: Mapping[str, Any]) -> int | None:
    try:
        return _storable(int(posted.get("page_ms", "")))
    except ValueError:
        return None


def shown_stamp(since: datetime) -> str:
    """When the person reached a page. It is the same however often that page is loaded."""
    return Signer(salt="shown").sign(str(int(since.timestamp() * 1000)))


def _server_ms(posted: Mapping[str, Any]) -> int | None:
    try:
        shown = int(Signer(salt="shown").unsign(posted.get("shown", "")))
    except BadSignature:
        return None
    return _storable(time.time_ns() // 1_000_000 - shown)


def _storable(milliseconds: int) -> int | None:
    return milliseconds if 0 <= milliseconds <= _MAX_MS else None

"""The paper's general source: Babelfy links words to synsets, and BabelNet gives their hypernyms.

Every reply is cached, so a run that meets the daily quota goes on from there the next day.
"""

import json
import logging
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from hashlib import sha256
from typing import Any

import httpx

from modeling.encoder import SentenceEncoder
from modeling.errors import ModelingError
from modeling.progress import Progress
from modeling.tagging.documents import Knowledge, Span, longest_mentions
from modeling.vector_cache import cache_folder

_SERVICES = {
    "STUDYPLATFORM_BABELFY_URL": "https://babelfy.io/v1",
    "STUDYPLATFORM_BABELNET_URL": "https://babelnet.io/v9",
}
_HYPERNYM_SYMBOLS = ("@", "@i", "@wd", "@w")  # the curated before the automatic
_LONGEST_TEXT = 3000
_PAUSES = (1, 4)  # seconds before each further attempt


def tag_with_babelnet(
    texts: Sequence[str], knowledge: Knowledge, encoder: SentenceEncoder, progress: Progress
) -> list[list[Span]]:
    logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs addresses, which hold the key
    mentions = []
    with _store() as store, httpx.Client(timeout=60) as client:
        services = _Services(store, client)
        for number, text in enumerate(texts):
            progress(number / len(texts), f"Asking BabelNet: {number:,} of {len(texts):,}")
            try:
                mentions.append(services.mentions(text))
            except _Unavailable as error:
                raise ModelingError(
                    f"{error} {number:,} of {len(texts):,} documents are tagged. Every reply is "
                    "kept: start again later, and tagging goes on from there."
                ) from None
    return mentions


def synset_ids(concepts: Sequence[str]) -> dict[str, str]:
    """The synset that first had each name. SW2V's vectors are listed under these."""
    with _store() as store:
        known = dict(store.execute("SELECT name, synset FROM names"))
    return {concept: known[concept] for concept in concepts if concept in known}


class _Unavailable(Exception):
    pass


@contextmanager
def _store() -> Iterator[sqlite3.Connection]:
    path = cache_folder() / "babelnet-1.sqlite3"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS replies (request PRIMARY KEY, reply)")
            store.execute("CREATE TABLE IF NOT EXISTS names (name PRIMARY KEY, synset)")
            yield store
    except (OSError, sqlite3.Error) as error:
        raise ModelingError(f"The BabelNet cache {path} cannot be used: {error}.") from error


class _Services:
    def __init__(self, store: sqlite3.Connection, client: httpx.Client) -> None:
        self._store, self._client = store, client
        self._babelfy, self._babelnet = (
            os.environ.get(variable, address).rstrip("/") for variable, address in _SERVICES.items()
        )

    def mentions(self, text: str) -> list[Span]:
        # Babelfy counts in UTF-16 units. Without the wider characters, both counts agree.
        plain = "".join(c if ord(c) < 0xD800 or 0xDFFF < ord(c) <= 0xFFFF else " " for c in text)
        linked = [
            Span(offset + start, offset + end, synset)
            for offset, part in _parts(plain)
            for start, end, synset in self._ask(
                f"{self._babelfy}/disambiguate", _links, text=part, lang="EN"
            )
            if 0 <= start < end <= len(part)
        ]
        named = (s._replace(concept=self._concept(s.concept)) for s in longest_mentions(linked))
        return [span for span in named if span.concept]

    def _concept(self, synset: str | None) -> str | None:
        parent = self._ask(f"{self._babelnet}/getOutgoingEdges", _hypernym, id=synset)
        if parent in (None, synset):
            return None
        if name := self._ask(f"{self._babelnet}/getSynset", _name, id=parent, targetLang="EN"):
            self._store.execute("INSERT OR IGNORE INTO names VALUES (?, ?)", (name, parent))
        return name

    def _ask(self, address: str, read: Any, **fields: Any) -> Any:
        """What `read` makes of the reply, from the cache if it is there."""
        request = sha256(json.dumps([address, fields]).encode()).hexdigest()
        query = "SELECT reply FROM replies WHERE request = ?"
        if row := self._store.execute(query, (request,)).fetchone():
            return json.loads(row[0])
        response = self._send(address, fields | {"key": os.environ["STUDYPLATFORM_BABELNET_KEY"]})
        try:
            reply = response.json()
            if isinstance(reply, dict) and "message" in reply:
                if "limit" in reply["message"]:
                    raise _Unavailable(
                        "BabelNet says that the key is not valid or that its daily quota is spent."
                    )
                if "not found" not in reply["message"].lower():
                    raise ValueError
                found = read([]) if read is _links else None  # a synset that was withdrawn
            else:
                found = read(response.raise_for_status().json())
        except (ValueError, KeyError, TypeError, AttributeError, httpx.HTTPStatusError):
            raise _Unavailable(
                f"{address} gave a reply that cannot be read (HTTP {response.status_code})."
            ) from None
        self._store.execute(
            "INSERT OR IGNORE INTO replies VALUES (?, ?)", (request, json.dumps(found))
        )
        return found

    def _send(self, address: str, fields: dict[str, Any]) -> httpx.Response:
        for pause in (0, *_PAUSES):
            time.sleep(pause)
            try:
                if "text" in fields:
                    response = self._client.post(address, data=fields)
                else:
                    response = self._client.get(address, params=fields)
            except (httpx.RequestError, httpx.InvalidURL) as error:
                reason = type(error).__name__  # its text may hold the key
            else:
                if not response.is_server_error:
                    return response
                reason = f"HTTP {response.status_code}"
        raise _Unavailable(f"{address} does not answer ({reason}).")


def _parts(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    while start < len(text):
        end = start + _LONGEST_TEXT
        if end < len(text):
            end = text.rfind(" ", start, end) + 1 or end
        yield start, text[start:end]
        start = end


def _links(reply: list[dict[str, Any]]) -> list[tuple[int, int, str]]:
    """Babelfy's ends are inclusive."""
    return [
        (each["charFragment"]["start"], each["charFragment"]["end"] + 1, each["babelSynsetID"])
        for each in sorted(reply, key=lambda each: -each.get("score", 0))
    ]


def _hypernym(edges: list[dict[str, Any]]) -> str | None:
    def rank(edge: dict[str, Any]) -> tuple[int, float]:
        symbol = edge["pointer"]["fSymbol"]
        return (*_HYPERNYM_SYMBOLS, symbol).index(symbol), -edge.get("weight", 0)

    upward = [edge for edge in edges if edge["pointer"]["relationGroup"] == "HYPERNYM"]
    return min(upward, key=rank)["target"] if upward else None


def _name(synset: dict[str, Any]) -> str | None:
    senses = (sense["properties"] for sense in synset["senses"])
    return next((each["simpleLemma"].lower() for each in senses if each["language"] == "EN"), None)

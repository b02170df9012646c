"""Embeddings on disk. SQLite's transactions make the file safe to share, and safe to kill."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from hashlib import blake2b
from itertools import islice
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from modeling.errors import ModelingError

_KEYS_PER_QUERY = 900  # under the oldest limit on SQL variables
_LOCK_WAIT_SECONDS = 60


def cache_folder() -> Path:
    folder = os.environ.get("STUDYPLATFORM_CACHE")
    return Path(folder).expanduser() if folder else user_cache_path("studyplatform")


class VectorCache:
    """Vectors by text, for one encoder. Texts are stored only as hashes."""

    def __init__(self, encoder_identity: str, number_type: str = "<f4") -> None:
        self._number_type = number_type
        self._path = cache_folder() / f"vectors-{_digest(encoder_identity).hex()}.sqlite3"

    def get(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        """The vectors of those texts that are stored."""
        found = {}
        remaining = iter(texts)
        with self._transaction() as database:
            while by_key := {_digest(text): text for text in islice(remaining, _KEYS_PER_QUERY)}:
                marks = ",".join("?" * len(by_key))
                query = f"SELECT key, vector FROM vectors WHERE key IN ({marks})"
                for key, vector in database.execute(query, list(by_key)):
                    found[by_key[key]] = np.frombuffer(vector, dtype=self._number_type)
        return found

    def put(self, vectors: Mapping[str, np.ndarray]) -> None:
        rows = [
            (_digest(text), vector.astype(self._number_type).tobytes())
            for text, vector in vectors.items()
        ]
        with self._transaction() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        # A connection per use is cheap, and suits threads and forked processes alike.
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, _LOCK_WAIT_SECONDS)) as database, database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
                )
                yield database
        except (OSError, sqlite3.Error) as error:
            raise ModelingError(
                f"The embedding cache {self._path} cannot be used: {error}. Delete that file, "
                "or set STUDYPLATFORM_CACHE to a folder that you can write to."
            ) from error


def _digest(text: str) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=16).digest()

"""Vectors from a word2vec-format file, text or binary, gzipped or not. It is streamed."""

import gzip
import zlib
from collections.abc import Iterator, Mapping, Sequence
from io import BufferedReader
from pathlib import Path
from typing import cast

import numpy as np

from modeling.errors import ModelingError

_LONGEST_LINE = 1 << 20
_MOST_DIMENSIONS = 10_000


def read_word2vec(
    path: str | Path, entries: Sequence[str], *, aliases: Mapping[str, str] | None = None
) -> dict[str, np.ndarray]:
    """The vectors of those entries that the file has, under an alias or else under their name.

    A phrase is looked up with underscores. Of a word's spellings, lower case wins, then the first.
    """
    names = {entry: entry.lower().replace(" ", "_") for entry in entries}
    aliases = aliases or {}
    wanted = {*names.values(), *aliases.values()}
    found: dict[str, np.ndarray] = {}
    try:
        with _open(Path(path).expanduser()) as file:
            for token, numbers, binary in _records(file):
                key = token[token.rindex("bn:") :] if "bn:" in token else token.lower()
                if key in wanted and (key not in found or token == key):
                    vector = np.frombuffer(numbers, "<f4") if binary else _decimal(numbers)
                    if not np.isfinite(vector).all():
                        raise ValueError(f"the vector of {token!r} is not finite")
                    found[key] = vector
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise ModelingError(f"{path} cannot be read as word2vec vectors: {error}.") from error
    keys = {e: aliases[e] if aliases.get(e) in found else name for e, name in names.items()}
    if vectors := {entry: found[key] for entry, key in keys.items() if key in found}:
        return vectors
    raise ModelingError(
        f"{path} has a vector for none of the {len(entries):,} words or concepts wanted, such as "
        f"{', '.join(entries[:3])}. Choose a file for this language and knowledge source."
    )


def _open(path: Path) -> BufferedReader:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return cast(BufferedReader, gzip.open(path)) if zipped else path.open("rb")


def _decimal(numbers: bytes) -> np.ndarray:
    return np.array(numbers.split(), dtype=np.float32)


def _records(file: BufferedReader) -> Iterator[tuple[str, bytes, bool]]:
    header = file.readline(100).removeprefix(b"\xef\xbb\xbf").split()
    if len(header) != 2 or not all(field.isdigit() for field in header):
        raise ValueError("its first line must give the number of vectors and their size")
    count, size = map(int, header)
    if not 0 < size <= _MOST_DIMENSIONS:
        raise ValueError(f"its vectors are said to have {size} numbers")
    start = file.tell()
    try:
        binary = len(_decimal(file.readline(_LONGEST_LINE).partition(b" ")[2])) != size
    except ValueError:
        binary = True
    file.seek(start)
    for number in range(1, count + 1):
        if binary:
            token = b"".join(iter(lambda: file.read(1).replace(b" ", b""), b""))
            numbers = file.read(4 * size)
        else:
            token, _, numbers = file.readline(_LONGEST_LINE).partition(b" ")
        if (len(numbers) / 4 if binary else len(numbers.split())) != size:
            raise ValueError(f"vector {number:,} of {count:,} does not have {size} numbers")
        yield token.strip().decode(errors="replace"), numbers, binary

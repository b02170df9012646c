"""What cleaning an image and cleaning a recording have in common."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

DAMAGED = "is damaged or cut short"
# What following a length or an offset raises where a file is not what it claims to be.
MALFORMED = (ValueError, IndexError, struct.error)


class BadFile(Exception):
    """Its message completes a sentence that begins with the file's path."""


@dataclass(frozen=True)
class CleanFile:
    content: bytes
    content_type: str
    width: int = 0
    height: int = 0


def taken(data: bytes, start: int, size: int) -> bytes:
    if start + size > len(data):
        raise BadFile(DAMAGED)
    return data[start : start + size]


def riff_chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each chunk's name and body. WAV and WebP are both laid out this way."""
    at = 12
    while at + 8 <= min(len(data), 8 + int.from_bytes(data[4:8], "little")):
        name, size = struct.unpack_from("<4sI", data, at)
        # A program that writes to a pipe cannot go back to fill in the length.
        size = len(data) - at - 8 if name == b"data" and size >= 0x7FFF0000 else size
        yield name, taken(data, at + 8, size)
        at += 8 + size + size % 2


def riff_file(form: bytes, chunks: Iterable[tuple[bytes, bytes]]) -> bytes:
    packed = b"".join(
        struct.pack("<4sI", name, len(body)) + body + bytes(len(body) % 2) for name, body in chunks
    )
    return struct.pack("<4sI4s", b"RIFF", len(packed) + 4, form) + packed

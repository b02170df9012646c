"""From a path or an upload to unpacked bytes, and from those to text."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from bs4.dammit import UnicodeDammit

from analysis.errors import InputError
from analysis.tables._limits import check_bytes

SAVE_AS = "Save the table as CSV (UTF-8), TSV, JSON Lines or xlsx."

_CHUNK_BYTES = 1 << 20
_GZIP = b"\x1f\x8b"
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old Office file (.xls) or a workbook with a password",
    rb"%PDF-": "a PDF",
    rb"PAR1\x15": "a Parquet file",
    rb"SQLite format 3\0": "an SQLite database",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "packed, and not with gzip",
    rb"\x1f\x8b": "gzipped twice",
    rb"(?s).{257}ustar[ \0]+\0": "a tar archive",
    rb"\{\\rtf": "a rich text document",
    rb"(?i)(\xef\xbb\xbf)?\s{0,99}<(!doctype|html|\?xml)": "a web page or XML",
    rb"version https://git-lfs": "a Git LFS pointer",
}


def name_of(source: str | Path | BinaryIO) -> str:
    path = source if isinstance(source, str | Path) else getattr(source, "name", None)
    return (Path(path).name or str(path) if isinstance(path, str | Path) else "") or "The file"


def read_bytes(source: str | Path | BinaryIO, name: str) -> bytes:
    """The file's content, gunzipped. An open file is read from its start, and left open."""
    try:
        if isinstance(source, str | Path):
            content = _read_path(Path(source), name)
        else:
            if source.seekable():
                check_bytes(source.seek(0, io.SEEK_END) or 0, name)
                source.seek(0)
            content = _read_to_limit(source, name)
    except OSError as error:
        raise InputError(
            f"{name} cannot be read: {error.strerror or error}. Check its path and permissions."
        ) from error
    if content.startswith(_GZIP):
        content = _gunzip(content, name)
    for signature, description in _OTHER_FORMATS.items():
        if re.match(signature, content):
            raise InputError(f"{name} is {description}. {SAVE_AS}")
    return content


def decode(content: bytes, name: str) -> str:
    """Text whose lines all end in a line feed."""
    # A fixed order (byte-order mark, UTF-8, Windows-1252), because statistical detectors
    # misread English text that has only an accent or two.
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    # Ctrl-Z ends files from old Windows tools.
    return (text or "").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def lines(text: str, start: int = 0) -> Iterator[str]:
    """Unlike splitlines(), copies lazily and keeps U+2028 and form feeds inside their line."""
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        yield text[start:end]
        start = end


def _read_path(path: Path, name: str) -> bytes:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Choose a file inside it.")
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    check_bytes(path.stat().st_size, name)
    with path.open("rb") as file:
        return _read_to_limit(file, name)


def _gunzip(content: bytes, name: str) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
            return _read_to_limit(file, name, unpacked=True)
    except (EOFError, OSError, zlib.error) as error:
        raise InputError(
            f"{name} is a damaged or incomplete gzip file. Download or compress it again."
        ) from error


def _read_to_limit(file: BinaryIO | gzip.GzipFile, name: str, *, unpacked: bool = False) -> bytes:
    content = io.BytesIO()
    while chunk := file.read(_CHUNK_BYTES):
        content.write(chunk)
        check_bytes(content.tell(), name, unpacked=unpacked)
    return content.getvalue()

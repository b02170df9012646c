"""Finding the file that a cell names, in the table's folder or in a zip, and nowhere else."""

import zipfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PurePath, PureWindowsPath
from typing import IO, Generic, TypeVar

from django.core.files import File

from evaluation.design.formats.media import media_path
from evaluation.errors import Refused
from evaluation.stimuli.media.containers import BadFile

MOST_FILES = 20_000
MOST_BYTES = 5_000_000_000
# Media hardly shrink in a zip. A table does, so small zips may shrink by any factor.
MOST_SHRINKING, SMALL_BYTES = 100, 100_000_000
UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
_OUTSIDE = "lies outside the table's folder"
_ADDED_BY_SYSTEMS = {".DS_Store", "Thumbs.db", "desktop.ini"}
T = TypeVar("T")


@dataclass(frozen=True)
class FoundFile:
    size: int
    open: Callable[[], IO[bytes]]


def checked_members(archive: zipfile.ZipFile, name: str, most_bytes: int) -> list[zipfile.ZipInfo]:
    """Refuses a zip bomb. No member is ever unpacked past the size that it declares here."""
    members = archive.infolist()
    unpacked = sum(member.file_size for member in members)
    if len(members) > MOST_FILES or unpacked > most_bytes:
        raise Refused(
            f"{name} is too large. A zip can hold {MOST_FILES:,} files, and "
            f"{most_bytes // 10**6:,} MB once unpacked."
        )
    if unpacked > max(SMALL_BYTES, MOST_SHRINKING * sum(m.compress_size for m in members)):
        raise Refused(
            f"{name} unpacks to over {MOST_SHRINKING} times its size. Zip it without compression."
        )
    # Python unpacks the other methods without a limit on memory.
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise Refused(f"{name} has an unusual compression. Zip it again with the usual settings.")
    return members


def cannot_unpack(name: str) -> Refused:
    return Refused(f"{name} cannot be unpacked. Zip it again, without a password.")


class MediaSource(ExitStack):
    """`beside` is a table on this machine, and `upload` a zip that came with one.

    Leaving it as a context closes the zips that it opened.
    """

    def __init__(self, *, beside: Path | None = None, upload: File | None = None) -> None:
        super().__init__()
        self._table, self._upload = beside, upload
        self._listing, self._zipped = cache(_listing), cache(self._open_zip)

    def find(self, path: str) -> FoundFile | None:
        """Letter case counts only where it tells two files apart."""
        parts = path.split("/")
        if parts[0] in ("", "..") or PureWindowsPath(path).drive:
            raise BadFile(_OUTSIDE)
        zips: list[File | Path | None] = [self._upload]
        if self._table:
            if file := self._in_folder(parts):
                return FoundFile(file.stat().st_size, lambda: file.open("rb"))
            stems = (PurePath(self._table.name.removesuffix(".gz")).stem, "media", *parts[:-1][:1])
            zips += [self._in_folder([f"{stem}.zip"]) for stem in stems]
        for archive in filter(None, zips):
            if found := self._zipped(archive).get(path):
                return found
        return None

    def _in_folder(self, parts: list[str]) -> Path | None:
        assert self._table
        place = folder = self._table.parent.resolve()
        for part in parts:
            if not (found := self._listing(place).get(part)):
                return None
            place = found
        if not place.is_file():
            return None
        if not place.resolve().is_relative_to(folder):
            raise BadFile(f"is a link to a file that {_OUTSIDE}")
        return place

    def _open_zip(self, file: File | Path) -> "_ByName[FoundFile]":
        name = PurePath(file.name or "media.zip")
        try:
            archive = self.enter_context(zipfile.ZipFile(file))
        except UNREADABLE:
            raise cannot_unpack(name.name) from None
        members = checked_members(archive, name.name, MOST_BYTES)
        if any(member.flag_bits & 1 for member in members):
            raise cannot_unpack(name.name)
        files = {
            _member_path(member): FoundFile(member.file_size, partial(archive.open, member))
            for member in members
            if not (member.is_dir() or member.filename.startswith("__MACOSX/"))
        }
        # People zip a folder or only its contents, whichever the table's paths start with.
        others = {f"{name.stem}/{path}": found for path, found in files.items()}
        if len({path.partition("/")[0] for path in files} - _ADDED_BY_SYSTEMS) == 1:
            others |= {path.partition("/")[2]: found for path, found in files.items()}
        return _ByName((others | files).items())


class _ByName(Generic[T]):
    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._exact = dict(entries)
        self._loose: dict[str, list[T]] = {}
        for name, entry in self._exact.items():
            self._loose.setdefault(name.casefold(), []).append(entry)

    def get(self, name: str) -> T | None:
        alike = self._loose.get(name.casefold(), [])
        return alike[0] if len(alike) == 1 else self._exact.get(name)


def _listing(folder: Path) -> _ByName[Path]:
    try:
        return _ByName((media_path(each.name), each) for each in folder.iterdir())
    except OSError:
        return _ByName([])


def _member_path(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & 0x800:  # A Mac writes UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return media_path(name)

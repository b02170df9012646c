"""Keeping a table's media in the file store, and giving them back."""

import hashlib
import secrets
import shutil
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from threading import Lock
from typing import IO, Any

import pandas as pd
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from analysis._wording import listed
from evaluation.core.bulk import insert_in_turns
from evaluation.core.files import delete_folder
from evaluation.design.formats import MEDIA_FORMATS
from evaluation.design.formats.media import media_path
from evaluation.errors import Refused
from evaluation.models import Asset, ExplanationSet
from evaluation.stimuli.media.containers import BadFile, CleanFile
from evaluation.stimuli.media.images import clean_image
from evaluation.stimuli.media.recordings import clean_recording
from evaluation.stimuli.media.sources import (
    MOST_BYTES,
    MOST_FILES,
    UNREADABLE,
    FoundFile,
    MediaSource,
)

# By format, how a file is cleaned and the most megabytes that it may have.
KINDS: dict[str, tuple[Callable[[bytes], CleanFile], int]] = {
    "image": (clean_image, 20),
    "audio": (clean_recording, 50),
}
NAMED = 10
MISSING = "is missing"
# A bucket spends most of its time waiting. This is also how many files are in memory.
_AT_ONCE = 4


@dataclass
class StagedMedia:
    """Files that are in the store already, and their rows, which are not saved yet."""

    # Each import has its own, so that deleting one set cannot take a file from another.
    folder: str = field(default_factory=lambda: f"media/{secrets.token_hex(8)}")
    assets: list[Asset] = field(default_factory=list)
    # The format of each column that is mostly paths.
    columns: dict[str, str] = field(default_factory=dict)
    # What is wrong with each file that cannot be used.
    bad: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    _hashes: set[str] = field(default_factory=set)
    _lock: Lock = field(default_factory=Lock)

    def digest(self, of_the_table: str) -> str:
        """The same table with other files is another set."""
        files = sorted([(a.path, a.sha256) for a in self.assets] + list(self.bad.items()))
        both = repr([of_the_table, files]).encode()
        return hashlib.sha256(both).hexdigest() if files else of_the_table

    @property
    def recipe(self) -> dict[str, Any]:
        facts = {"folder": self.folder, "columns": self.columns, "bad": self.bad}
        lacking = {"missing": self.missing[:NAMED], "missing_count": len(self.missing)}
        return {"media": facts | lacking} if self.assets or self.bad or self.missing else {}

    def save_rows(self, stimuli: ExplanationSet) -> None:
        for asset in self.assets:
            asset.explanations = stimuli
        insert_in_turns(self.assets)

    def add(self, path: str, kind: str, found: FoundFile) -> Asset | None:
        try:
            clean = _cleaned(kind, found)
        except BadFile as fault:
            self.bad[path] = str(fault)
            return None
        sha256 = hashlib.sha256(clean.content).hexdigest()
        with self._lock:
            is_new = sha256 not in self._hashes
            self._hashes.add(sha256)
        if is_new:
            default_storage.save(f"{self.folder}/{sha256}", ContentFile(clean.content))
        return Asset(
            path=path,
            sha256=sha256,
            file=f"{self.folder}/{sha256}",
            content_type=clean.content_type,
            size=len(clean.content),
            width=clean.width,
            height=clean.height,
        )

    def discard_if_unused(self) -> None:
        if self._hashes and not Asset.objects.filter(file__startswith=self.folder).exists():
            delete_folder(self.folder)


@contextmanager
def staged_media(cells: pd.DataFrame, source: MediaSource) -> Iterator[StagedMedia]:
    """Stores the files first, so that no transaction has to wait for them.

    They are removed again unless their rows are saved before the context ends.
    """
    media = StagedMedia()
    try:
        with source, ThreadPoolExecutor(_AT_ONCE) as pool:
            files = _found_files(cells, source, media)
            media.assets = [each for each in pool.map(lambda f: media.add(*f), files) if each]
        yield media
    finally:
        media.discard_if_unused()


def _found_files(
    cells: pd.DataFrame, source: MediaSource, media: StagedMedia
) -> list[tuple[str, str, FoundFile]]:
    kinds: dict[str, str] = {}
    expected: set[str] = set()
    for column in cells:
        filled = [cell for cell in cells[column].unique() if cell]
        for name, format in MEDIA_FORMATS.items():
            paths = [media_path(cell) for cell in filled if format.names_a_file(cell)]
            kinds |= dict.fromkeys(paths, name)
            if 2 * len(paths) > len(filled):
                media.columns[str(column)] = name
                expected.update(paths)
    files = []
    for path, kind in kinds.items():
        try:
            if found := source.find(path):
                files.append((path, kind, found))
            elif path in expected:
                media.missing.append(path)
        except BadFile as fault:
            media.bad[path] = str(fault)
    if len(files) > MOST_FILES or sum(found.size for *_, found in files) > MOST_BYTES:
        raise Refused(
            f"A table can name {MOST_FILES:,} images and recordings, of {MOST_BYTES // 10**9} GB "
            "in all. Use fewer or smaller files."
        )
    return files


def _cleaned(kind: str, found: FoundFile) -> CleanFile:
    clean, megabytes = KINDS[kind]
    if found.size > megabytes * 10**6:
        raise BadFile(f"is larger than {megabytes} MB")
    try:
        with found.open() as file:
            data = file.read(found.size)
    except UNREADABLE:
        raise BadFile("cannot be read") from None
    return clean(data)


def media_columns(stimuli: ExplanationSet) -> dict[str, str]:
    """The format of each column whose cells name files."""
    return dict(stimuli.recipe.get("media", {}).get("columns", {}))


def fault_of(stimuli: ExplanationSet, path: str) -> str:
    """Why a path has no asset."""
    return f"{path} {stimuli.recipe.get('media', {}).get('bad', {}).get(path, MISSING)}"


def named_faults(faults: list[str], total: int) -> str:
    more = f"; and {total - NAMED:,} more" if total > NAMED else ""
    return f"Files that cannot be shown: {'; '.join(faults[:NAMED])}{more}."


def describe_media(stimuli: ExplanationSet) -> list[str]:
    if not (media := stimuli.recipe.get("media")):
        return []
    kinds = Counter(each.is_image for each in stimuli.assets.only("content_type", "explanations"))
    nouns = {True: "image", False: "recording"}
    counts = [f"{count:,} {nouns[kind]}{'s' * (count > 1)}" for kind, count in kinds.items()]
    sentences = [f"It came with {listed(counts)}."] if counts else []
    if total := len(media["bad"]) + media["missing_count"]:
        paths = [*sorted(media["bad"])[:NAMED], *media["missing"]]
        sentences.append(named_faults([fault_of(stimuli, path) for path in paths], total))
    return sentences


def lost_files(stimuli: ExplanationSet) -> list[str]:
    """The paths of assets that the file store no longer holds."""
    if not (paths := dict(stimuli.assets.values_list("sha256", "path"))):
        return []
    try:
        held = set(default_storage.listdir(stimuli.recipe["media"]["folder"])[1])
    except FileNotFoundError:
        held = set()
    return [path for sha256, path in paths.items() if sha256 not in held]


def free_media(stimuli: ExplanationSet) -> None:
    """Call it in the transaction that deletes the set."""
    if stimuli.assets.exists():
        transaction.on_commit(partial(delete_folder, stimuli.recipe["media"]["folder"]))


def write_media_zip(stimuli: ExplanationSet, target: IO[bytes]) -> None:
    """Each file under the path that the table has for it."""
    with zipfile.ZipFile(target, "w") as archive:
        for path, name in stimuli.assets.values_list("path", "file"):
            with default_storage.open(name) as file, archive.open(path, "w") as member:
                shutil.copyfileobj(file, member)

"""A backup is a zip file: a manifest, each table as JSON Lines, and the stored files."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from pydantic import AwareDatetime, BaseModel, Field

from evaluation.errors import Refused
from studyplatform.schema import Step, known_steps

FORMAT = 1
MANIFEST = "manifest.json"
_UNREADABLE = (
    BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    KeyError,
    TypeError,
    ValueError,
)


class Table(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: int
    release: str
    created: AwareDatetime
    secret_key: str = Field(min_length=1)
    migrations: list[Step] = Field(min_length=1)
    tables: dict[str, Table]
    files: list[str]
    # Those that went while the backup was being made, and so are not in it.
    deleted_files: list[str] = []

    def summary(self) -> dict[str, object]:
        return {
            "format": self.format,
            "release": self.release,
            "created": self.created.isoformat(timespec="seconds"),
            "answers": self.tables["evaluation_answer"].rows,
            "rows": sum(table.rows for table in self.tables.values()),
            "files": len(self.files),
        }


def table_member(table: str) -> str:
    return f"tables/{table}.jsonl"


def file_member(name: str) -> str:
    return f"files/{name}"


@contextmanager
def opened(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """A backup that this release can read, and whose every checksum is right."""
    damaged = Refused(f"{path.name} is damaged, or is not a backup. Copy it again, or use another.")
    with path.open("rb") as file:
        try:
            archive = ZipFile(file)
            described = json.loads(archive.read(MANIFEST))
            # Before the rest, which a later format may lay out differently.
            if described["format"] > FORMAT:
                raise _from_the_future(path, described.get("release"))
            manifest = Manifest.model_validate(described)
            members = {*map(table_member, manifest.tables), *map(file_member, manifest.files)}
            if members - set(archive.namelist()) or archive.testzip():
                raise damaged
        except _UNREADABLE as error:
            raise damaged from error
        if set(manifest.migrations) - known_steps():
            raise _from_the_future(path, manifest.release)
        yield archive, manifest


def _from_the_future(path: Path, release: object) -> Refused:
    return Refused(
        f"{path.name} was made by a later release ({release}). Upgrade studyplatform to restore it."
    )

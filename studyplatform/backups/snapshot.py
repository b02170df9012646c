"""Reading the database as it stood at one moment, without writing anything."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import connection

from evaluation.errors import Refused


@contextmanager
def snapshot() -> Iterator[None]:
    """Not `atomic`, which on SQLite would keep writers waiting."""
    postgres = connection.vendor == "postgresql"
    with _readable(), connection.cursor() as cursor:
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ" if postgres else "BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


@contextmanager
def _readable() -> Iterator[None]:
    """Even to read, SQLite needs an index file beside the database.

    Where there is none and it cannot make one, nobody has the database open, so a copy is read.
    """
    name = connection.settings_dict["NAME"]
    if (
        connection.vendor != "sqlite"
        or os.access(Path(name).parent, os.W_OK)
        or Path(f"{name}-shm").exists()
    ):
        yield
        return
    with TemporaryDirectory() as folder:
        before = _versions(name)
        for file in before:
            shutil.copyfile(file, Path(folder, file.name))
        if _versions(name) != before:
            raise Refused("The database changed while it was being copied. Run the backup again.")
        connection.close()
        connection.settings_dict["NAME"] = Path(folder, Path(name).name)
        try:
            yield
        finally:
            connection.close()
            connection.settings_dict["NAME"] = name


def _versions(database: str | Path) -> dict[Path, int]:
    """The log holds the latest answers, if the server was killed."""
    files = [Path(database), Path(f"{database}-wal")]
    return {file: file.stat().st_mtime_ns for file in files if file.exists()}

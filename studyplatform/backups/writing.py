"""Making a backup while people go on answering."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from evaluation.errors import Refused
from studyplatform.backups.layout import FORMAT, MANIFEST, Manifest, file_member, table_member
from studyplatform.backups.tables import dump_table, kept_models
from studyplatform.schema import applied_steps, models_after


def write_backup(path: Path) -> Manifest:
    """The file is complete or absent, and only its owner can read it."""
    if path.exists():
        raise Refused(f"{path} exists, and a backup replaces nothing. Choose another name.")
    if not path.parent.is_dir():
        raise Refused(f"There is no folder {path.parent}. Create it first.")
    file = NamedTemporaryFile(dir=path.parent, prefix=".backup-", delete=False)  # noqa: SIM115
    try:
        with file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = _write(archive)
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).rename(path)
    finally:
        Path(file.name).unlink(missing_ok=True)
    return manifest


def _write(archive: ZipFile) -> Manifest:
    with _snapshot():
        created, steps = timezone.now(), applied_steps()
        if not any(app == "evaluation" for app, _ in steps):
            raise Refused(
                "This database has never been used. Check STUDYPLATFORM_HOME and DATABASE_URL."
            )
        # A file is stored before the row that names it, so this list covers the snapshot.
        files, tables = sorted(_stored_files("")), {}
        for name, model in kept_models(models_after(steps)).items():
            with archive.open(table_member(name), "w", force_zip64=True) as member:
                tables[name] = dump_table(model, member)
    for name in files:
        _copy_file(name, archive)
    manifest = Manifest(
        format=FORMAT,
        release=version("studyplatform"),
        created=created,
        secret_key=settings.SECRET_KEY,
        migrations=sorted(steps),
        tables=tables,
        files=files,
    )
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read sees one moment. Not `atomic`, which on SQLite would keep writers waiting."""
    postgres = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ" if postgres else "BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _stored_files(prefix: str) -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(prefix)
    except FileNotFoundError:  # Nothing has been stored yet.
        return
    yield from (prefix + name for name in files)
    for name in folders:
        yield from _stored_files(f"{prefix}{name}/")


def _copy_file(name: str, archive: ZipFile) -> None:
    try:
        stored = default_storage.open(name)
    except FileNotFoundError:
        raise Refused(f"The file {name} was deleted during the backup. Run it again.") from None
    with stored, archive.open(file_member(name), "w", force_zip64=True) as member:
        shutil.copyfileobj(stored, member)

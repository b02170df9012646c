"""Making a backup while people go on answering."""

import os
import shutil
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from evaluation.errors import Refused
from studyplatform.backups.layout import FORMAT, MANIFEST, Manifest, file_member, table_member
from studyplatform.backups.snapshot import snapshot
from studyplatform.backups.tables import dump_table, kept_models
from studyplatform.schema import applied_steps, models_after

ATTEMPTS = 3


def write_backup(path: Path) -> Manifest:
    """The file is complete or absent, and only its owner can read it.

    The snapshot may name a stored file that is deleted before it is copied. The backup then starts
    again, and only its last attempt does without such files.
    """
    if path.exists():
        raise Refused(f"{path} exists, and a backup replaces nothing. Choose another name.")
    if not path.parent.is_dir():
        raise Refused(f"There is no folder {path.parent}. Create it first.")
    file = NamedTemporaryFile(dir=path.parent, prefix=".backup-", delete=False)  # noqa: SIM115
    try:
        with file:
            for _ in range(ATTEMPTS):
                file.seek(0)
                file.truncate()
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                    manifest = _write(archive)
                if not manifest.deleted_files:
                    break
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).rename(path)
    finally:
        Path(file.name).unlink(missing_ok=True)
    return manifest


def _write(archive: ZipFile) -> Manifest:
    with snapshot():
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
    deleted = [name for name in files if not _copy_file(name, archive)]
    manifest = Manifest(
        format=FORMAT,
        release=version("studyplatform"),
        created=created,
        secret_key=settings.SECRET_KEY,
        migrations=sorted(steps),
        tables=tables,
        files=[name for name in files if name not in deleted],
        deleted_files=deleted,
    )
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def _stored_files(prefix: str) -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(prefix)
    except FileNotFoundError:  # Nothing has been stored yet.
        return
    yield from (prefix + name for name in files)
    for name in folders:
        yield from _stored_files(f"{prefix}{name}/")


def _copy_file(name: str, archive: ZipFile) -> bool:
    """False if it is no longer there."""
    try:
        stored = default_storage.open(name)
    except FileNotFoundError:
        return False
    except Refused:  # A bucket's answer when the file goes during its download.
        if default_storage.exists(name):
            raise
        return False
    with stored, archive.open(file_member(name), "w", force_zip64=True) as member:
        shutil.copyfileobj(stored, member)
    return True

"""Filling an empty installation from a backup: all of it, or none."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import file_digest
from io import BufferedReader
from os import environ
from pathlib import Path
from typing import Any, cast
from zipfile import ZipFile

from django.apps.registry import Apps
from django.conf import settings
from django.core.exceptions import SuspiciousOperation, ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.utils import timezone

from evaluation.errors import Refused
from evaluation.recruiting.records import RECORD_LAG
from hits.recruiter import Status
from studyplatform.accounts import PASSWORD_FILE
from studyplatform.backups.layout import MANIFEST, Manifest, file_member, opened, table_member
from studyplatform.backups.tables import kept_models, load_table
from studyplatform.home import SECRET_KEY_FILE, replace_secret
from studyplatform.schema import applied_steps, migration_lock, models_after, rebuild_tables


def restore_backup(path: Path) -> Manifest:
    """The rows go into tables of the backup's own age, which are then migrated like any others."""
    with opened(path) as (archive, manifest), migration_lock():
        if environ.get("STUDYPLATFORM_SECRET_KEY") and manifest.secret_key != settings.SECRET_KEY:
            raise Refused(
                "STUDYPLATFORM_SECRET_KEY differs from the backup's key, so participants' links "
                f"would break. Unset it, or set it to `secret_key` in the backup's {MANIFEST}."
            )
        _require_empty()
        # Files first, so that no row names one that is not there.
        with _files_added(archive, manifest), _one_transaction():
            had_account = _require_empty()
            rebuild_tables(set(manifest.migrations))
            apps = models_after(manifest.migrations)
            _load_tables(archive, manifest, apps)
            _hold_payments(apps)
            replace_secret(settings.HOME / SECRET_KEY_FILE, manifest.secret_key)
            if had_account:
                replace_secret(settings.HOME / PASSWORD_FILE, None)
    call_command("migrate", interactive=False, verbosity=0)
    return manifest


def _require_empty() -> bool:
    """Whether it has the one account that a first start creates. That alone may be replaced."""
    rows = {
        name: model._base_manager.count()
        for name, model in kept_models(models_after(applied_steps())).items()
        if name.startswith("evaluation_") or name == "auth_user"
    }
    accounts = rows.pop("auth_user", 0)
    if accounts > 1 or any(rows.values()):
        raise Refused(
            "This installation is not empty, and a restore replaces nothing. Point "
            "STUDYPLATFORM_HOME at a new folder, or DATABASE_URL at a new database."
        )
    return bool(accounts)


@contextmanager
def _one_transaction() -> Iterator[None]:
    # SQLite alters tables only with these checks off, and cannot turn them off in a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


@contextmanager
def _files_added(archive: ZipFile, manifest: Manifest) -> Iterator[None]:
    """Takes them away again if the rest fails."""
    with ExitStack() as undo:
        for name in [name for name in manifest.files if _is_missing(name, archive)]:
            undo.callback(_discard, name)
            with archive.open(file_member(name)) as member:
                default_storage.save(name, File(member))
        yield
        undo.pop_all()


def _is_missing(name: str, archive: ZipFile) -> bool:
    """A lab that only changes its database still has its files."""
    try:
        if not default_storage.exists(name):
            return True
    except SuspiciousOperation:
        raise Refused(f"The backup is damaged: {name!r} is not a stored file's name.") from None
    with default_storage.open(name) as ours, archive.open(file_member(name)) as theirs:
        if _digest(ours) != _digest(theirs):
            raise Refused(f"The stored file {name} differs from the backup's. Move it away first.")
    return False


def _digest(file: Any) -> bytes:
    return file_digest(file, "sha256").digest()


def _discard(name: str) -> None:
    with suppress(OSError, Refused):  # The first failure is the one to report.
        default_storage.delete(name)


def _load_tables(archive: ZipFile, manifest: Manifest, apps: Apps) -> None:
    models = kept_models(apps)
    if set(models) != set(manifest.tables):
        raise Refused("The backup is damaged: its tables do not match its migrations.")
    if connection.vendor == "postgresql":
        # A migration that adds a foreign key leaves it checked at once, and tables form cycles.
        with connection.cursor() as cursor:
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")
    for name, table in manifest.tables.items():
        with _explained(f"The table {name}"), archive.open(table_member(name)) as member:
            load_table(models[name], table, BufferedReader(cast(Any, member)))
    with _explained("The links between tables"):
        connection.check_constraints()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)


@contextmanager
def _explained(part: str) -> Iterator[None]:
    try:
        yield
    except (DataError, IntegrityError, TypeError, ValidationError, ValueError) as error:
        # Later lines would quote the row, which may be someone's answer.
        reason = str(error).partition("\n")[0]
        raise Refused(f"{part} cannot be restored ({reason}). Nothing was changed.") from error


def _hold_payments(apps: Apps) -> None:
    """The ledger has forgotten whatever was paid since the backup.

    Each payment is checked against the recruiter's record before it goes, but that record runs
    late. So no worker touches a paid study until the record has caught up.
    """
    until = timezone.now() + RECORD_LAG
    paid = apps.get_model("evaluation", "Recruitment").objects.exclude(confirmed_at=None)
    paid.update(lease=None, lease_until=until)
    unsettled = paid.exclude(due_at=None)
    unsettled.update(sync_due=until)
    people = apps.get_model("evaluation", "Submission").objects.filter(recruitment__in=unsettled)
    people.exclude(status=Status.ACTIVE).update(check_due=until)

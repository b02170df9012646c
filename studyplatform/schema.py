"""Which migrations a database has, and one process at a time changing that."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from django.apps.registry import Apps
from django.conf import settings
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from evaluation.errors import Refused
from studyplatform.home import cannot_use

# An app's label and a migration's name.
Step = tuple[str, str]
_LOCK_NUMBER = int.from_bytes(b"studypla")


@contextmanager
def migration_lock() -> Iterator[None]:
    if connection.vendor != "postgresql":
        try:
            held = FileLock(settings.HOME / ".migrate.lock").acquire()
        except OSError as error:
            raise Refused(cannot_use(settings.HOME, error)) from error
        with held:
            yield
        return
    # In the database, because the processes may be on different machines.
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_LOCK_NUMBER])
    try:
        yield
    finally:
        # A lost connection has already let go.
        with suppress(DatabaseError), connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_LOCK_NUMBER])


def known_steps() -> set[Step]:
    return set(MigrationLoader(None).graph.nodes)


def applied_steps() -> set[Step]:
    """Refuses a database that a later release has changed."""
    applied = set(MigrationRecorder(connection).applied_migrations())
    if later := sorted(applied - known_steps()):
        raise Refused(
            f"The database has migration {'.'.join(later[0])}, from a later release. "
            "Upgrade studyplatform."
        )
    return applied


def models_after(steps: Iterable[Step]) -> Apps:
    """The models as they stood then."""
    return MigrationLoader(None).graph.make_state(sorted(steps)).apps


def rebuild_tables(steps: set[Step]) -> None:
    """Drop our tables, and make them as they stood after these migrations."""
    with connection.schema_editor() as editor:
        for model in models_after(applied_steps()).get_models():
            editor.delete_model(model)
    executor = MigrationExecutor(connection)
    executor.recorder.ensure_schema()
    executor.recorder.flush()
    executor = MigrationExecutor(connection)
    whole = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate([], [each for each in whole if (each[0].app_label, each[0].name) in steps])

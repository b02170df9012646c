"""Writing and deleting many rows without keeping raters waiting.

SQLite has one write lock for the whole database. Long work therefore computes first, and then
writes in turns: short transactions, each followed by a pause in which others can write.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import QuerySet

T = TypeVar("T")

ROWS_A_TURN = 2000
# Another process that waits for SQLite's lock tries again at least this often, in seconds.
LONGEST_PAUSE = 0.1


@contextmanager
def turn() -> Iterator[None]:
    """One transaction of many. Inside another transaction it cannot give way, and does not."""
    with transaction.atomic():
        started = time.monotonic()
        yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(min(time.monotonic() - started, LONGEST_PAUSE))


def batches(things: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(things)
    while batch := list(islice(remaining, size)):
        yield batch


def execute_with_values(statement: str, rows: Sequence[Sequence[Any]]) -> None:
    """Runs `statement` with its `{values}` replaced by the rows, several times if need be.

    The ORM takes five times as long to write such a statement as the database takes to run it.
    """
    if not rows:
        return
    marks = f"({', '.join(['%s'] * len(rows[0]))})"
    with connection.cursor() as cursor:
        for batch in batches(rows, _most_parameters() // len(rows[0])):
            values = "VALUES " + ", ".join([marks] * len(batch))
            cursor.execute(statement.format(values=values), [v for row in batch for v in row])


def _most_parameters() -> int:
    if connection.vendor == "sqlite":
        return min(30_000, connection.connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER))
    return 30_000


def delete_some(rows: QuerySet[Any], most: int) -> bool:
    """Deletes up to `most` of the rows, with what belongs to them. False if there were none."""
    if chosen := list(rows.order_by().values_list("pk", flat=True)[:most]):
        rows.model._default_manager.filter(pk__in=chosen).delete()
    return bool(chosen)

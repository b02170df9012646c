"""Writing and deleting many rows without keeping raters waiting.

SQLite has one write lock for the whole database. Long work therefore computes first, and then
writes in turns: short transactions, each followed by a pause in which others can write.
"""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, connections, transaction
from django.db.models import Model, QuerySet

T = TypeVar("T")

Turn = Callable[[], AbstractContextManager[object]]

ROWS_A_TURN = 2000
CHARACTERS_A_TURN = 4_000_000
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


def insert_in_turns(records: Iterable[Model], each_turn: Turn = turn) -> None:
    """Records of one model, which do not learn their ids. `each_turn` may refuse to go on."""
    for statement, rows in prepared_inserts(records):
        with each_turn():
            execute_with_values(statement, rows)


def prepared_inserts(records: Iterable[Model]) -> Iterator[tuple[str, list[list[Any]]]]:
    """The arguments of `execute_with_values`, for one turn at a time."""
    database = connections["default"]
    for batch in batches(records, ROWS_A_TURN):
        table = batch[0]._meta
        fields = [field for field in table.concrete_fields if not field.primary_key]
        columns = ", ".join(database.ops.quote_name(str(field.column)) for field in fields)
        statement = f"INSERT INTO {table.db_table} ({columns}) {{values}}"
        rows, size = [], 0
        for record in batch:
            row = [each.get_db_prep_save(each.pre_save(record, True), database) for each in fields]
            rows.append(row)
            size += sum(len(value) for value in row if isinstance(value, str))
            if size >= CHARACTERS_A_TURN:
                yield statement, rows
                rows, size = [], 0
        if rows:
            yield statement, rows


def delete_in_turns(rows: QuerySet[Any], each_turn: Turn = turn) -> None:
    """With what belongs to them, which must be little."""
    chosen = list(rows.order_by("pk").values_list("pk", flat=True))
    for batch in batches(chosen, ROWS_A_TURN // 2):
        with each_turn():
            rows.model._base_manager.filter(pk__in=batch).delete()

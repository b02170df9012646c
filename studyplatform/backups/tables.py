"""A table to and from JSON Lines that either database can read, a few rows at a time.

Django's dumpdata cuts times to milliseconds, and its loaddata saves one row at a time with the
current models, which an old backup does not fit.
"""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

from django.apps.registry import Apps
from django.db import connection, connections, models

from studyplatform.backups.layout import Table

_BATCH = 500
# Who is signed in, or locked out, is not worth keeping.
_PASSING = ("sessions", "axes")
_SAME_IN_JSON = (models.CharField, models.TextField, models.IntegerField, models.BooleanField)


def kept_models(apps: Apps) -> dict[str, type[models.Model]]:
    return {
        model._meta.db_table: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label not in _PASSING
    }


def dump_table(model: type[models.Model], file: IO[bytes]) -> Table:
    fields, count = _fields(model), 0
    ordered = model._base_manager.order_by("pk")
    rows = ordered.values_list(*(field.attname for field in fields.values())).iterator(_BATCH)
    encode = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode
    for batch in _batches(rows):
        file.write("".join(f"{encode(row)}\n" for row in batch).encode())
        count += len(batch)
    return Table(columns=list(fields), rows=count)


def load_table(model: type[models.Model], table: Table, lines: Iterable[bytes]) -> None:
    """Raises ValueError if the lines are not what the manifest says."""
    fields, quote = _fields(model), connection.ops.quote_name
    if set(fields) != set(table.columns):
        raise ValueError("its columns differ")
    rows = _prepared([fields[column] for column in table.columns], lines)
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, table.columns))})"
    # Not bulk_create, which would stamp every row with the present time.
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            marks = ", ".join(["%s"] * len(fields))
            for batch in _batches(rows):
                cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", batch)
    if model._base_manager.count() != table.rows:
        raise ValueError("rows are missing")


def _fields(model: type[models.Model]) -> dict[str, models.Field]:
    return {str(field.column): field for field in model._meta.concrete_fields}


def _as_text(value: object) -> str:
    """In the form that the field's `to_python` reads."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _prepared(fields: list[models.Field], lines: Iterable[bytes]) -> Iterator[list[Any]]:
    database = connections["default"]  # The `connection` proxy is slow, a million times over.
    special = [
        (position, field)
        for position, field in enumerate(fields)
        if not isinstance(field, (*_SAME_IN_JSON, models.ForeignKey))
    ]
    for line in lines:
        if len(row := json.loads(line.decode())) != len(fields):
            raise ValueError("a row has the wrong length")
        for position, field in special:
            row[position] = field.get_db_prep_save(field.to_python(row[position]), database)
        yield row


def _batches(rows: Iterator[Any]) -> Iterator[list[Any]]:
    while batch := list(islice(rows, _BATCH)):
        yield batch

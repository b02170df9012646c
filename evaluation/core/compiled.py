"""Queries that every rater causes, which the ORM writes once instead of each time.

Writing a query takes the ORM several times as long as the database takes to run it.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from django.db import connection
from django.db.models import Expression, Field, Model, QuerySet

M = TypeVar("M", bound=Model)
Value = int | str | bool


class _Slot(Expression):
    def __init__(self, place: int) -> None:
        super().__init__(output_field=Field())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


class CompiledRows:
    """`build` gives a `values_list`. It is called once, so it may use its arguments only in
    lookups, and nothing else in it may change."""

    def __init__(self, build: Callable[..., QuerySet[Any, Any]]) -> None:
        self._build = build
        self._compiled: tuple[str, tuple[Any, ...], dict[int, Any]] | None = None

    def __call__(self, *values: Value) -> list[list[Any]]:
        sql, slots, converters = self._compiled = self._compiled or self._compile(len(values))
        with connection.cursor() as cursor:
            cursor.execute(sql, [values[s.place] if isinstance(s, _Slot) else s for s in slots])
            rows = list(map(list, cursor.fetchall()))
        for place, (functions, column) in converters.items():
            for convert in functions:
                for row in rows:
                    row[place] = convert(row[place], column, connection)
        return rows

    def _compile(self, count: int) -> tuple[str, tuple[Any, ...], dict[int, Any]]:
        compiler: Any = self._build(*map(_Slot, range(count))).query.get_compiler("default")
        sql, slots = compiler.as_sql()
        return sql, slots, compiler.get_converters([column for column, *_ in compiler.select])


class CompiledRecord(Generic[M]):
    """The first record of what `build` gives, which is called as for `CompiledRows`."""

    def __init__(self, model: type[M], build: Callable[..., QuerySet[M]]) -> None:
        self._model = model
        self._names = [field.attname for field in model._meta.concrete_fields]
        self._rows = CompiledRows(lambda *slots: build(*slots).values_list(*self._names)[:1])

    def first(self, *values: Value) -> M | None:
        rows = self._rows(*values)
        return self._model.from_db(connection.alias, self._names, rows[0]) if rows else None

    def get(self, *values: Value) -> M:
        if (found := self.first(*values)) is None:
            raise self._model.DoesNotExist  # type: ignore[attr-defined]
        return found

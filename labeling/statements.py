"""Queries that are turned into SQL once.

The ORM takes twenty times as long to build a query as the database takes to answer it. So a query
that every label waits for is still written with the ORM, but in a function that runs only once.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model, QuerySet
from django.db.models.base import ModelState
from django.db.models.expressions import RawSQL
from django.db.models.sql import DeleteQuery, Query, UpdateQuery

# Within a compiled function, it stands for a value: a number, text, time or row, or a list of ids.
type Given = Any
# Marks where a value goes. Nothing that a user writes is ever part of the SQL.
GAP = "/*given*/%s"
NO_IDS = "SELECT 1 WHERE 1 = 0"
# Both drivers take other fields' values as they are.
ADAPTED = {"DateTimeField", "DateField", "JSONField", "UUIDField"}
# From so many rows, PostgreSQL takes them faster by COPY.
COPY_FROM = 20


@dataclass(frozen=True)
class _Argument:
    position: int


class _Statement:
    def __init__(self, query: Query) -> None:
        self.compiler = query.get_compiler(DEFAULT_DB_ALIAS)
        sql, self._parameters = self.compiler.as_sql()
        self._pieces = sql.split(GAP)

    def fill(self, given: Sequence[Any]) -> tuple[str, list[Any]]:
        pieces = iter(self._pieces)
        sql, values = [next(pieces)], []
        for each in self._parameters:
            if not isinstance(each, _Argument):
                values.append(each)
                continue
            value = given[each.position]
            many = value if isinstance(value, list | tuple | Set | dict) else [value]
            sql += [",".join(["%s"] * len(many)) or NO_IDS, next(pieces)]
            values += map(_plain, many)
        return "".join(sql), values


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(value)
    return value.pk if isinstance(value, Model) else value


def _gaps(count: int) -> list[RawSQL]:
    return [RawSQL(GAP, [_Argument(position)]) for position in range(count)]


class _Selection[Row](_Statement):
    def __init__(self, rows: QuerySet[Any, Row]) -> None:
        super().__init__(rows.query)
        assert not rows.query.select_related, "Use values_list or annotate."
        columns = [each[0] for each in self.compiler.select]
        self._converters = self.compiler.get_converters(columns)
        self._model = rows.model if rows.query.default_cols else None
        self._names = (
            [alias or column.target.attname for column, _sql, alias in self.compiler.select]
            if self._model
            else []
        )

    def fetch(self, given: Sequence[Any]) -> list[Row]:
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.execute(*self.fill(given))
            rows = cursor.fetchall()
        if self._converters:
            rows = list(map(tuple, self.compiler.apply_converters(rows, self._converters)))
        return list(map(self._instance, rows)) if self._model else rows

    def _instance(self, row: Sequence[Any]) -> Any:
        """As unpickling makes one. A model's `__init__` takes five times as long."""
        made: Any = object.__new__(self._model or object)
        vars(made).update(zip(self._names, row, strict=True), _state=ModelState())
        made._state.adding, made._state.db = False, DEFAULT_DB_ALIAS
        return made


def selects[Row](build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """Compile the function's queryset, of whole rows or a `values_list` that isn't flat.

    Positional arguments are `Given`. Keyword arguments shape the SQL, which is kept for each set of
    them. Nothing else may vary, so the present time is the database's `Now()`.
    """

    @lru_cache(maxsize=1024)
    def compiled(count: int, /, **shape: Hashable) -> _Selection[Row]:
        return _Selection(build(*_gaps(count), **shape))

    return lambda *given, **shape: compiled(len(given), **shape).fetch(given)


def writes(build: Callable[..., Query]) -> Callable[..., int]:
    """As `selects`, for a function that returns `update` or `delete`. It counts the rows."""

    @cache
    def compiled(count: int) -> _Statement:
        return _Statement(build(*_gaps(count)))

    def run(*given: Any) -> int:
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.execute(*compiled(len(given)).fill(given))
            return int(cursor.rowcount)

    return run


def update(rows: QuerySet, **values: Any) -> Query:
    query = rows.query.chain(UpdateQuery)
    query.add_update_values(values)  # type: ignore[attr-defined]
    return query


def delete(rows: QuerySet) -> Query:
    """Nothing cascades, so it is for rows that no others refer to."""
    return rows.query.chain(DeleteQuery)


def insert(
    rows: Iterable[Model],
    *,
    with_ids: bool = False,
    unique: tuple[str, ...] = (),
    replacing: tuple[str, ...] = (),
) -> None:
    """As `bulk_create`. Where the `unique` fields are taken, only those in `replacing` change."""
    if not (new := list(rows)):
        return
    database = connections[DEFAULT_DB_ALIAS]
    target, sql, fields = _insertion(type(new[0]), unique, replacing)
    values = list(map(list, map(attrgetter(*(each.attname for each in fields)), new)))
    for column, field in enumerate(fields):
        if field.get_internal_type() in ADAPTED:
            for row, cells in zip(new, values, strict=True):
                cells[column] = field.get_db_prep_save(field.pre_save(row, True), database)
    with database.cursor() as cursor:
        if with_ids:
            for row, cells in zip(new, values, strict=True):
                cursor.execute(f"{sql} RETURNING id", cells)
                (row.pk,), row._state.adding, row._state.db = (
                    cursor.fetchone(),
                    False,
                    database.alias,
                )
        elif database.vendor == "postgresql" and len(new) >= COPY_FROM and not unique:
            with database.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for cells in values:
                    copy.write_row(cells)
        else:
            cursor.executemany(sql, values)


@cache
def _insertion(
    model: type[Model], unique: Collection[str], replacing: Collection[str]
) -> tuple[str, str, list[Field]]:
    meta, quote = model._meta, connections[DEFAULT_DB_ALIAS].ops.quote_name
    fields = [f for f in meta.concrete_fields if f is not meta.auto_field and not f.generated]
    column = {each.name: quote(str(each.column)) for each in fields}
    target = f"{quote(meta.db_table)} ({', '.join(column.values())})"
    sql = f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})"
    if unique:
        changes = ", ".join(f"{column[name]} = EXCLUDED.{column[name]}" for name in replacing)
        sql += f" ON CONFLICT ({', '.join(column[name] for name in unique)}) DO "
        sql += f"UPDATE SET {changes}" if changes else "NOTHING"
    return target, sql, fields

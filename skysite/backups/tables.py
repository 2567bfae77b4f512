"""Any version's tables as plain values, the same on either database."""

import sqlite3
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID

from django.db import connection, models, transaction
from django.db.migrations.loader import MigrationLoader

Migration = tuple[str, str]
Table = type[models.Model]
APPS = ("accounts", "operations", "labeling", "inference", "training")
# These are about processes that are running, or are made again.
PASSING = ("labeling.Worker", "inference.Errand")
CHUNK = 5000
# A chunk of vectors would be large.
BINARY_CHUNK = 500


def applied() -> list[Migration]:
    return sorted(MigrationLoader(connection).applied_migrations)


def unknown(migrations: Sequence[Migration]) -> list[Migration]:
    """Those of a newer version."""
    loader = MigrationLoader(None)
    replaced = {
        each for migration in loader.disk_migrations.values() for each in migration.replaces
    }
    return [
        each for each in migrations if each not in loader.disk_migrations and each not in replaced
    ]


def as_of(migrations: Sequence[Migration]) -> list[Table]:
    """The tables as they were after these migrations."""
    loader = MigrationLoader(None)
    apps = loader.project_state([each for each in migrations if each in loader.graph.nodes]).apps
    return [
        each
        for each in apps.get_models()
        if (each._meta.app_label in APPS or each._meta.label == "auth.User")
        and each._meta.label not in PASSING
    ]


@contextmanager
def snapshot() -> Iterator[None]:
    """All reads in the block see one moment, and keep no writer waiting."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    with connection.cursor() as cursor:
        journal_mode = cursor.execute("PRAGMA journal_mode").fetchone()[0]
    if journal_mode != "wal":
        with _read_from_copy():
            yield
        return
    # Django's own transactions take SQLite's write lock.
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


@contextmanager
def _read_from_copy() -> Iterator[None]:
    """Point the connection at a temporary copy. With a rollback journal, readers block writers."""
    original = connection.connection
    with TemporaryDirectory(prefix="skysite-") as directory:
        parameters = connection.get_connection_params() | {"database": Path(directory, "copy")}
        with closing(sqlite3.connect(parameters["database"])) as destination:
            original.backup(destination)
        with closing(connection.get_new_connection(parameters)) as copy:
            connection.connection = copy
            try:
                yield
            finally:
                connection.connection = original


def _fields(table: Table) -> list[Any]:
    return [each for each in table._meta.concrete_fields if not each.generated]


def _plain(value: Any) -> Any:
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    return (
        value.isoformat()
        if isinstance(value, date)
        else str(value)
        if isinstance(value, UUID)
        else value
    )


def read(table: Table) -> Iterator[dict[str, Any]]:
    """Some rows at a time, with the names of their columns."""
    fields = _fields(table)
    names, key = [each.attname for each in fields], fields.index(table._meta.pk)
    size = BINARY_CHUNK if any(isinstance(each, models.BinaryField) for each in fields) else CHUNK
    rows = later = table._base_manager.order_by("pk").values_list(*names)
    while chunk := list(later[:size]):
        yield {
            "table": table._meta.label,
            "columns": names,
            "rows": [list(map(_plain, row)) for row in chunk],
        }
        later = rows.filter(pk__gt=chunk[-1][key])


def write(table: Table, columns: list[str], rows: list[list[Any]]) -> None:
    """By SQL, since saving a model would stamp its rows with the present."""
    by_name = {each.attname: each for each in _fields(table)}
    fields, quote = [by_name[name] for name in columns], connection.ops.quote_name
    names = ", ".join(quote(each.column) for each in fields)
    marks = ", ".join(["%s"] * len(fields))
    statement = f"INSERT INTO {quote(table._meta.db_table)} ({names}) VALUES ({marks})"
    ready = zip(*map(_prepared, fields, zip(*rows, strict=True), strict=True), strict=True)
    with connection.cursor() as cursor:
        cursor.executemany(statement, list(ready))


def _prepared(field: Any, values: Sequence[Any]) -> Sequence[Any]:
    if isinstance(field, models.BinaryField):
        return [None if each is None else b64decode(each) for each in values]
    if isinstance(field, models.JSONField | models.DateField | models.UUIDField):
        database = transaction.get_connection()
        return [field.get_db_prep_save(field.to_python(each), database) for each in values]
    return values

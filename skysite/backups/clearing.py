"""Making way for a restore. The database that is there may be damaged, or a newer version's."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from django.apps import apps
from django.db import DatabaseError, OperationalError, connection, transaction
from django.utils import timezone

from labeling.models import Worker
from skysite.backups import tables, upgrading
from skysite.sqlite.journal import get_journal_mode


def holds_data() -> bool:
    try:
        present = set(connection.introspection.table_names())
        with connection.cursor() as cursor:
            for table in {"auth_user", "labeling_project"} & present:
                cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
                if cursor.fetchone():
                    return upgrading.UNFINISHED not in present
    except DatabaseError:
        return True
    return False


def is_in_use() -> bool:
    with suppress(DatabaseError):
        if Worker.objects.alive().exists():
            return True
    with suppress(DatabaseError), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND "
                "usename = user AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
            )
            return bool(cursor.fetchone())
        # SQLite gives up its log only while no other process has the database open.
        try:
            cursor.execute("PRAGMA journal_mode=DELETE")
        except OperationalError:
            return True
        journal_mode = get_journal_mode(Path(connection.settings_dict["NAME"]))
        cursor.execute(f"PRAGMA journal_mode={journal_mode}")
    return False


def clear(*, keep: bool, say: Callable[[str], object]) -> None:
    """From here until `finish`, every other command refuses the database."""
    if keep:
        say(f"The database that was here is kept as {_copy() or _move_aside()}.")
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    with (
        connection.constraint_checks_disabled(),
        transaction.atomic(),
        connection.cursor() as cursor,
    ):
        cursor.execute(f"CREATE TABLE IF NOT EXISTS {upgrading.UNFINISHED} (nothing_yet integer)")
        for table in _own_tables():
            cursor.execute(f"DROP TABLE {table}{cascade}")


def finish() -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TABLE {upgrading.UNFINISHED}")


def _own_tables() -> list[str]:
    """Only Skysite's, should the database have others."""
    ours = ("django_", *(f"{each.label}_" for each in apps.get_app_configs()))
    names = connection.introspection.table_names()
    return [connection.ops.quote_name(each) for each in names if each.startswith(ours)]


def _copy() -> Path | None:
    """As a backup, if this version can read all of it."""
    with suppress(DatabaseError):
        if not tables.unknown(tables.applied()):
            return upgrading.keep_copy("restore")
    return None


def _move_aside() -> str:
    """Whole, and without reading it."""
    name = f"before_restore_{timezone.now():%Y%m%d_%H%M%S}"
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"CREATE SCHEMA {name}")
            for table in _own_tables():
                cursor.execute(f"ALTER TABLE {table} SET SCHEMA {name}")
        return f"the schema {name}"
    connection.close()
    file = Path(connection.settings_dict["NAME"])
    for ending in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            Path(f"{file}{ending}").rename(file.with_name(f"{name}.sqlite3{ending}"))
    return str(file.with_name(f"{name}.sqlite3"))

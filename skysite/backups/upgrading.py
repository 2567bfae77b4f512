"""Bringing the database up to this version, with a way back."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock

from labeling.errors import RefusedError
from labeling.models import Image
from skysite.backups import tables
from skysite.backups.writing import write_backup

# Any number does, so long as every machine uses the same.
ADVISORY_LOCK = 0x736B7973
# A table that is there only while a restore is under way.
UNFINISHED = "unfinished_restore"


@contextmanager
def lock() -> Iterator[None]:
    """Machines that start together share no folder, so PostgreSQL has to hold their lock."""
    if connection.vendor != "postgresql":
        with FileLock(settings.DATA_DIR / "locks" / "migrate"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [ADVISORY_LOCK])


def prepare_database(say: Callable[[str], object]) -> None:
    with lock():
        if UNFINISHED in connection.introspection.table_names():
            raise RefusedError("A restore was interrupted. Run `skysite restore` again.")
        executor = MigrationExecutor(connection)
        applied = list(executor.loader.applied_migrations)
        if newer := tables.unknown(applied):
            raise RefusedError(
                f"The data is from a newer version of Skysite ({'.'.join(newer[0])}). Upgrade this "
                f"one, or restore the copy from before that, in {settings.DATA_DIR / 'backups'}."
            )
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if any(app in tables.APPS for app, _name in applied):
                say(f"Upgrading the database. A copy is kept as {keep_copy('upgrade')}.")
            migrate()


def migrate() -> None:
    call_command("migrate", verbosity=0, interactive=False)
    if connection.vendor == "postgresql":
        # It would take its statistics again only once a tenth of the images had changed. Until
        # then it would plan as if a large archive had no labels.
        with connection.cursor() as cursor:
            cursor.execute(
                f"ALTER TABLE {Image._meta.db_table} SET (autovacuum_analyze_scale_factor = 0.002)"
            )


def keep_copy(occasion: str) -> Path:
    """`restore` loads it. Neither occasion removes a stored file."""
    (folder := settings.DATA_DIR / "backups").mkdir(exist_ok=True)
    copy: Path = folder / f"before-{occasion}-{timezone.now():%Y%m%d-%H%M%S}.tar"
    write_backup(copy, with_files=False)
    return copy

"""Loading a backup, from this version or an older one, on either database."""

import gzip
import json
import re
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from django.core.files.base import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from labeling.errors import RefusedError
from labeling.models import Project
from skysite.backups import clearing, tables, upgrading
from skysite.backups.tables import Migration
from skysite.backups.writing import (
    DAMAGED,
    END,
    FILES,
    FORMAT,
    HASH,
    HEADER,
    TABLES,
    Contents,
    sha256_of,
)

STORED_NAME = re.compile(r"[0-9a-f]{32}(/\w[\w.]*)+", re.ASCII)


def restore(
    backup: Path, *, overwrite: bool, advance: Callable[[int], object], say: Callable[[str], object]
) -> Contents:
    """Nothing is changed until all of the backup has been read and found whole."""
    with upgrading.lock():
        held = clearing.holds_data()
        if held and not overwrite:
            raise RefusedError(
                "This site has projects or accounts already. --overwrite replaces them, and keeps "
                "a copy of the database."
            )
        migrations, done = _verify(backup)
        if clearing.is_in_use():
            raise RefusedError(
                "The site is running. Stop all of it first; after a crash, wait 30 s."
            )
        _load_files(backup, advance)
        clearing.clear(keep=held, say=say)
        MigrationExecutor(connection).migrate(_last_of(migrations))
        _load_tables(backup, migrations, advance)
        upgrading.migrate()
        for project in Project.objects.all():
            project.make_folder()
        clearing.finish()
    return done


def _members(backup: Path, prefix: str = "") -> Iterator[tuple[tarfile.TarInfo, IO[bytes]]]:
    with tarfile.open(backup) as tar:
        while entry := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]
            if (
                entry.isfile()
                and entry.name.startswith(prefix)
                and (file := tar.extractfile(entry))
            ):
                yield entry, file


def _verify(backup: Path) -> tuple[list[Migration], Contents]:
    notes: dict[str, Any] = {}
    try:
        for entry, file in _members(backup):
            if not notes and entry.name != HEADER:
                break
            misnamed = entry.name.startswith(FILES) and not STORED_NAME.fullmatch(
                entry.name.removeprefix(FILES)
            )
            if misnamed or sha256_of(file) != entry.pax_headers.get(HASH):
                raise RefusedError(
                    f"The backup is damaged at {entry.name}. Nothing has been changed."
                )
            if entry.name in (HEADER, END):
                file.seek(0)
                notes[entry.name] = json.load(file)
    except OSError as error:
        raise RefusedError(f"Can't read {backup}: {error.strerror or error}.") from error
    except tarfile.TarError, EOFError:
        pass
    if END not in notes:
        raise RefusedError(
            f"{backup} is cut short, or is no backup of Skysite. Nothing has been changed."
        )
    migrations = [(app, name) for app, name in notes[HEADER]["migrations"]]
    if notes[HEADER]["format"] > FORMAT or tables.unknown(migrations):
        raise RefusedError("The backup is from a newer version of Skysite. Upgrade this one first.")
    return migrations, Contents(**notes[END])


def _last_of(migrations: list[Migration]) -> list[Migration]:
    """For each app. Their names sort in their order."""
    return list(dict(sorted(migrations)).items())


def _load_files(backup: Path, advance: Callable[[int], object]) -> None:
    for entry, file in _members(backup, FILES):
        name = entry.name.removeprefix(FILES)
        try:
            if DAMAGED in entry.pax_headers and default_storage.exists(name):
                continue
            default_storage.make_folder(name.partition("/")[0])  # type: ignore[attr-defined]
            default_storage.save(name, File(file))
        except OSError as error:
            raise RefusedError(
                f"The file store failed: {error.strerror}. The database is unchanged."
            ) from error
        advance(1)


@transaction.atomic
def _load_tables(
    backup: Path, migrations: list[Migration], advance: Callable[[int], object]
) -> None:
    by_label = {each._meta.label: each for each in tables.as_of(migrations)}
    for _entry, file in _members(backup, TABLES):
        chunk = json.loads(gzip.decompress(file.read()))
        try:
            tables.write(by_label[chunk["table"]], chunk["columns"], chunk["rows"])
        except DatabaseError as error:
            raise RefusedError(f"The database refused rows of {chunk['table']}: {error}") from error
        advance(len(chunk["rows"]))
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(by_label.values())):
            cursor.execute(statement)

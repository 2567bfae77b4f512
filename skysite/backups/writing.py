"""Writing a backup: a tar of a header, the stored files, the tables and an end mark.

Each member carries its SHA-256, and the end mark tells a whole backup from one cut short.
"""

import glob
import gzip
import hashlib
import io
import json
import os
import tarfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import default_storage
from django.utils import timezone
from filelock import FileLock, Timeout

from labeling.errors import RefusedError
from labeling.jobs.presence import present
from labeling.models import Project, Worker
from skysite.backups import inventory, tables

FORMAT = 1
HEADER, END, FILES, TABLES = "skysite-backup.json", "end.json", "files/", "tables/"
HASH, DAMAGED = "SKYSITE.sha256", "SKYSITE.damaged"


@dataclass
class Contents:
    rows: int = 0
    files: int = 0
    # Files that were missing or damaged.
    faults: int = 0


def sha256_of(file: IO[bytes]) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload, no-any-return]


def write_backup(
    target: Path,
    *,
    with_files: bool,
    advance: Callable[[int], object] = lambda count: None,
    complain: Callable[[str], object] = lambda problem: None,
) -> Contents:
    """Without files it asks nothing of the tables, and so serves for an older version's too."""
    done = Contents()
    with (
        present(Worker.BACKUP) if with_files else nullcontext(),
        _new_tar(target, done, complain, with_files=with_files) as tar,
        tables.snapshot(),
    ):
        migrations = tables.applied()
        _add_json(
            tar,
            HEADER,
            {"format": FORMAT, "made": timezone.now().isoformat(), "migrations": migrations},
        )
        for stored in _files() if with_files else ():
            try:
                file = default_storage.open(stored.name)
            except FileNotFoundError:
                complain(f"missing: {stored.title}: its stored file isn't there.")
                done.faults += 1
                continue
            with file:
                if not _add(tar, FILES + stored.name, file, stored.sha256):
                    done.faults += 1
                    complain(f"damaged: {stored.title}: its stored file doesn't match its hash.")
            done.files += 1
            advance(1)
        for table in tables.as_of(migrations):
            for number, chunk in enumerate(tables.read(table)):
                packed = gzip.compress(json.dumps(chunk).encode(), compresslevel=1)
                _add(tar, f"{TABLES}{table._meta.db_table}/{number}.json.gz", io.BytesIO(packed))
                done.rows += len(chunk["rows"])
                advance(len(chunk["rows"]))
        _add_json(tar, END, vars(done))
    return done


def _files() -> Iterator[inventory.Stored]:
    """First those that an admin can remove at any time."""
    projects = list(Project.objects.all())
    yield from chain.from_iterable(map(inventory.besides_images, projects))
    for project in projects:
        for images in inventory.images_of(project):
            yield from {
                each.name: each for image in images for each in inventory.of_image(project, image)
            }.values()


@contextmanager
def _lock_target(target: Path) -> Iterator[None]:
    """Hold the lock for `target`, and delete the partial files that killed backups left."""
    try:
        lock = FileLock(target.with_name(f".{target.name}.lock")).acquire(timeout=0)
    except Timeout as error:
        raise RefusedError(
            f"Another backup is writing {target}. Wait for it to finish, or name another file."
        ) from error
    with lock:
        for partial in target.parent.glob(f"{glob.escape(target.name)}.{'[0-9a-f]' * 32}.partial"):
            partial.unlink()
        yield


def _contains_files(backup: Path) -> bool:
    """Return whether `backup` has stored files, which directly follow its header."""
    with suppress(tarfile.TarError), tarfile.open(backup) as tar:
        return any(member.name.startswith(FILES) for member in islice(tar, 2))
    return False


@contextmanager
def _new_tar(
    target: Path, done: Contents, complain: Callable[[str], object], *, with_files: bool
) -> Iterator[tarfile.TarFile]:
    """Yield a tar that replaces `target` once it is on disk, unless that would lose files."""
    if (target := target.resolve()).exists() and not target.is_file():
        raise RefusedError(f"{target} is no file. Name one, such as site.tar.")
    # The name is unique because a network share may not enforce the lock between machines.
    partial = target.with_name(f"{target.name}.{uuid.uuid4().hex}.partial")
    try:
        # FileLock would create a missing directory, and so hide an unmounted backup disk.
        target.parent.stat()
        with _lock_target(target):
            # It holds the hashes of passwords.
            partial.touch(mode=0o600)
            with partial.open("wb") as file:
                with tarfile.open(fileobj=file, mode="w") as tar:
                    yield tar
                file.flush()
                os.fsync(file.fileno())
            if target.exists() and (done.faults or (not with_files and _contains_files(target))):
                target = target.with_stem(f"{target.stem}-incomplete")
                complain(f"This backup lacks files, so the earlier one is kept. It is {target}.")
            partial.replace(target)
    except OSError as error:
        raise RefusedError(f"Can't write the backup {target}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)


def _add(tar: tarfile.TarFile, name: str, file: IO[bytes], expected: str = "") -> bool:
    """Say whether it has the hash that was expected of it."""
    entry, digest = tarfile.TarInfo(name), sha256_of(file)
    whole = expected in ("", digest)
    entry.pax_headers = {HASH: digest} | ({} if whole else {DAMAGED: "yes"})
    entry.size = file.seek(0, io.SEEK_END)
    file.seek(0)
    tar.addfile(entry, file)
    # It would keep every header.
    tar.members.clear()  # type: ignore[attr-defined]
    return whole


def _add_json(tar: tarfile.TarFile, name: str, value: Any) -> None:
    _add(tar, name, io.BytesIO(json.dumps(value).encode()))

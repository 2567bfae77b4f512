import errno
import shutil
import tempfile
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection
from django.http import HttpRequest, JsonResponse

# Enough for SQLite's journal and a few images.
MIN_FREE_BYTES = 16 * 1024**2


def _get_storage_directories() -> dict[str, Path]:
    """Return the local directories that requests write to, by description."""
    directories = {"data directory": settings.DATA_DIR}
    if connection.vendor == "sqlite":
        directories["database directory"] = Path(connection.settings_dict["NAME"]).parent
    if not settings.IN_BUCKET and Path(settings.MEDIA_ROOT).is_dir():
        directories["file store"] = Path(settings.MEDIA_ROOT)
    return directories


def _check_writable(directory: Path) -> None:
    """Raise OSError unless `directory` accepts data. Only a write detects an exhausted quota."""
    if shutil.disk_usage(directory).free < MIN_FREE_BYTES:
        raise OSError(errno.ENOSPC, "The disk is full")
    with tempfile.TemporaryFile(dir=directory) as file:
        file.write(bytes(4096))


def healthz(request: HttpRequest) -> JsonResponse:
    """Check the database and the disks. Labelling needs neither the broker nor workers."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "the database doesn't answer"}, status=503)
    for description, directory in _get_storage_directories().items():
        try:
            _check_writable(directory)
        except OSError as error:
            status = f"the {description} can't be written: {error.strerror}"
            return JsonResponse({"status": status}, status=503)
    return JsonResponse({"status": "ok"})

"""The file store on a local or shared disk."""

import errno
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.files.base import File
from django.core.files.storage import FileSystemStorage, default_storage


class DurableStorage(FileSystemStorage):
    """A saved file is whole and on disk, or it isn't there. Saving a name again replaces it."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def make_folder(self, name: str) -> None:
        Path(self.path(name)).mkdir(parents=True, exist_ok=True)
        _sync_folder(Path(self.location))

    def _save(self, name: str, content: File) -> str:
        """The project's folder must be there: an unmounted store would take files and hide them."""
        target, folder = Path(self.path(name)), Path(self.location)
        if "/" not in name:
            self.make_folder("")
        elif not target.parent.is_dir():
            folder /= name.partition("/")[0]
            if not folder.is_dir():
                raise OSError(errno.ENODEV, "The project's folder isn't in the file store")
            for part in target.parent.relative_to(folder).parts:
                (folder / part).mkdir(exist_ok=True)
                _sync_folder(folder)
                folder /= part
        partial = target.with_name(f"{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as out:
                content.seek(0)
                shutil.copyfileobj(content, out)
                out.flush()
                os.fsync(out.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
        _sync_folder(target.parent)
        return name


def _sync_folder(folder: Path) -> None:
    """Put the rename on disk. Windows can't open a folder, and journals renames itself."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def on_disk(name: str) -> Iterator[Path]:
    """A stored file as a path: its own, or that of a copy."""
    if isinstance(default_storage, FileSystemStorage):
        yield Path(default_storage.path(name))
        return
    with tempfile.TemporaryDirectory(prefix="skysite-") as folder:
        with default_storage.open(name) as stored, (copy := Path(folder, "file")).open("wb") as out:
            shutil.copyfileobj(stored, out)
        yield copy

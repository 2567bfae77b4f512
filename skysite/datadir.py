"""The data folder and the secret key that lives in it."""

import secrets
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock


def prepare(folder: Path) -> Path:
    """Create the folder, private to its owner, if it isn't there."""
    folder = folder.expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "locks").mkdir(exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"Can't use {folder} as the data folder: {error.strerror}. "
            "Set SKYSITE_DATA_DIR to a folder that you can write to."
        ) from error
    return folder


def secret_key(folder: Path) -> str:
    """The site's key, generated on first use."""
    file = folder / "secret-key"
    with FileLock(folder / "locks" / "secret-key"):
        if not file.exists() or not file.stat().st_size:
            file.touch(mode=0o600)
            file.write_text(secrets.token_urlsafe(50), encoding="utf-8")
        return file.read_text(encoding="utf-8").strip()

"""Start-up checks: each names a setting that is wrong, and its remedy."""

import difflib
import os
import uuid
from collections.abc import Iterator
from typing import Any

import redis
from django.conf import settings
from django.core import checks
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import DatabaseError

from labeling.models import Project
from skysite.logs import without_secrets

LEAST_SECRET = 32


def check_site(**_options: Any) -> list[checks.CheckMessage]:
    return [*_settings(), *_broker(), *_store()]


def _settings() -> Iterator[checks.CheckMessage]:
    for name in sorted(os.environ):
        if name.startswith("SKYSITE_") and name not in settings.KNOWN_VARIABLES:
            close = difflib.get_close_matches(name, settings.KNOWN_VARIABLES, 1)
            hint = f"Did you mean {close[0]}?" if close else "Remove it."
            yield checks.Warning(f"{name} is no setting, and is ignored.", hint, id="skysite.W001")
    for name in ("SECRET_KEY", "METRICS_TOKEN"):
        if 0 < len(getattr(settings, name)) < LEAST_SECRET:
            hint = "Use the output of: openssl rand -hex 32"
            yield checks.Error(f"SKYSITE_{name} is short enough to guess.", hint, id="skysite.E001")
    for root in settings.FOLDER_ROOTS:
        if not root.is_absolute():
            yield checks.Error(
                f"SKYSITE_FOLDER_ROOTS has {root}.", "Give whole paths.", id="skysite.E002"
            )


def _broker() -> Iterator[checks.CheckMessage]:
    """People can label without it, so it stops nothing."""
    try:
        if settings.REDIS_URL:
            redis.from_url(settings.REDIS_URL, socket_connect_timeout=2, socket_timeout=2).ping()
    except redis.RedisError as error:
        hint = "Check REDIS_URL, and that Redis is running. No job runs until it answers."
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            hint += " For a private certificate authority, add ?ssl_ca_certs=/path/to/ca.pem."
        yield checks.Warning(
            without_secrets(f"Redis doesn't answer: {error}"), hint, id="skysite.W002"
        )


def _store() -> Iterator[checks.CheckMessage]:
    try:
        project = Project.objects.first()
    except DatabaseError:
        return
    prefix = f"{project.folder}/" if project else ""
    name, is_deleted = f"{prefix}{uuid.uuid4().hex}.partial", False
    try:
        default_storage.save(name, ContentFile(b""))
        default_storage.delete(name)
        is_deleted = True
        # Every upload first looks up a name that doesn't exist, which needs its own permission.
        default_storage.exists(name)
    except OSError as error:
        if is_deleted and isinstance(error, PermissionError):
            message = without_secrets(f"The file store denies access: {error}")
            yield checks.Error(message, "Grant it, and start again.", id="skysite.E003")
            return
        hint = (
            "Every machine of a site needs the same store: set SKYSITE_FILE_STORE to its shared "
            "folder or bucket, and check the mount or the keys. Uploads fail until then."
        )
        yield checks.Warning(
            without_secrets(f"The file store can't be written: {error}"), hint, id="skysite.W003"
        )

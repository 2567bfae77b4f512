"""The file store in an S3 bucket. Its errors are OSError, as a disk's are."""

import errno
from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files.base import File
from storages.backends.s3 import S3Storage

# boto3 would try for minutes while a person waits.
PATIENCE = Config(
    connect_timeout=3, read_timeout=30, retries={"total_max_attempts": 2, "mode": "standard"}
)
IN_MEMORY_BYTES = 16 * 1024**2
# Without s3:ListBucket, S3 answers 403 instead of 404 for a missing object.
PERMISSIONS = (
    "The keys need s3:ListBucket on the bucket, and s3:GetObject, s3:PutObject and "
    "s3:DeleteObject on its objects."
)


def _as_os_error(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            return method(*arguments, **options)
        except (BotoCoreError, ClientError, Boto3Error) as error:
            metadata = (error.response if isinstance(error, ClientError) else {}).get(
                "ResponseMetadata", {}
            )
            if metadata.get("HTTPStatusCode") == HTTPStatus.FORBIDDEN:
                raise PermissionError(errno.EACCES, f"S3: {error}. {PERMISSIONS}") from error
            raise OSError(errno.EIO, f"S3: {error}") from error

    return call


class BucketStorage(S3Storage):
    def __init__(self, **options: Any) -> None:
        super().__init__(client_config=PATIENCE, max_memory_size=IN_MEMORY_BYTES, **options)

    @_as_os_error
    def _open(self, name: str, mode: str = "rb") -> File:
        """Fetched at once, so that reading it can't fail later."""
        return File(super()._open(name, mode).file, name)

    def make_folder(self, name: str) -> None:
        """A bucket has none."""

    _save = _as_os_error(S3Storage._save)
    delete = _as_os_error(S3Storage.delete)
    exists = _as_os_error(S3Storage.exists)
    listdir = _as_os_error(S3Storage.listdir)
    size = _as_os_error(S3Storage.size)

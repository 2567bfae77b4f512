"""An image's files: the original, in the store or left in place, and smaller renditions."""

import errno
import hashlib
import io
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import IO

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.urls import reverse
from PIL import Image as Pillow

from labeling.formats import pictures
from labeling.formats.metadata import strip_metadata
from labeling.models import Image, Project


class Rendition(StrEnum):
    THUMBNAIL = "thumbnail"
    VIEW = "view"
    FULL = "full"
    ORIGINAL = "original"


# JPEG itself ends at 65,500 pixels a side.
LONGEST_SIDE = {Rendition.THUMBNAIL: 256, Rendition.VIEW: 2048, Rendition.FULL: 65_000}
THUMBNAIL_BYTES = 24_000
QUALITY = {Rendition.THUMBNAIL: 75, Rendition.VIEW: 90, Rendition.FULL: 95}


def stored_name(project: Project, sha256: str, rendition: Rendition) -> str:
    return f"{project.folder}/{rendition}/{sha256[:2]}/{sha256}"


def url(project: Project, image_id: int, sha256: str, rendition: Rendition) -> str:
    # Browsers keep these for good, and a new database gives the same ids to other pictures.
    return f"{_images_url(project.slug)}{image_id}/{rendition}/?v={sha256[:12]}"


@lru_cache
def _images_url(slug: str) -> str:
    """Reversing an address for each tile would take longer than all the rest of a grid page."""
    return reverse("api:images", args=[slug])


class OutOfReachError(OSError):
    """An original that was left in place isn't there, or has changed."""


def open_original(project: Project, image: Image) -> IO[bytes]:
    """The bytes that the user gave."""
    sha256 = image.volume or image.sha256
    if not image.location:
        return default_storage.open(stored_name(project, sha256, Rendition.ORIGINAL))
    try:
        with Path(image.location).open("rb") as file:
            content = file.read(image.size + 1)
    except OSError as error:
        raise OutOfReachError(error.errno, error.strerror) from error
    # A label must never come to stand beside another picture.
    if hashlib.sha256(content).hexdigest() != sha256:
        raise OutOfReachError(errno.EIO, "The file has changed")
    return io.BytesIO(content)


def open_picture(project: Project, image: Image) -> IO[bytes]:
    """What `pictures.decode` reads: the original or, for a radar volume, the drawn sweep."""
    if image.volume:
        return default_storage.open(stored_name(project, image.sha256, Rendition.ORIGINAL))
    return open_original(project, image)


def has_picture(project: Project, image: Image) -> bool:
    """Return whether the file that `open_picture` reads exists, without reading it."""
    if image.location and not image.volume:
        try:
            return Path(image.location).stat().st_size == image.size
        except OSError:
            return False
    return default_storage.exists(stored_name(project, image.sha256, Rendition.ORIGINAL))


def serves_as(image: Image, rendition: Rendition) -> bool:
    """Whether the picture's own file will do. A thumbnail must be light, and outlast a share."""
    fits = max(image.width, image.height) <= LONGEST_SIDE[rendition]
    handy = image.size <= THUMBNAIL_BYTES and not image.location
    return bool(image.browser_type) and fits and (handy or rendition != Rendition.THUMBNAIL)


def open_rendition(project: Project, image: Image, rendition: Rendition) -> tuple[IO[bytes], str]:
    """The file and its media type. A rendition is made when it is first asked for.

    Only the original has the picture's metadata, which can include a GPS position.
    """
    if rendition == Rendition.ORIGINAL:
        return open_original(project, image), "application/octet-stream"
    if serves_as(image, rendition):
        with open_picture(project, image) as original:
            content = strip_metadata(original.read(), image.browser_type)
        return io.BytesIO(content), image.browser_type
    side = LONGEST_SIDE[rendition]
    name = stored_name(project, image.sha256, rendition)
    if not default_storage.exists(name):
        shortest = max(1, side * min(image.width, image.height) // max(image.width, image.height))
        with (
            open_picture(project, image) as original,
            pictures.open_decoded(original, at_least=shortest) as picture,
        ):
            content = encode(picture.pixels, rendition)
        default_storage.save(name, ContentFile(content))
    return default_storage.open(name), "image/jpeg"


def save_rendition(
    project: Project, sha256: str, rendition: Rendition, pixels: Pillow.Image
) -> None:
    content = ContentFile(encode(pixels, rendition))
    default_storage.save(stored_name(project, sha256, rendition), content)


def encode(pixels: Pillow.Image, rendition: Rendition) -> bytes:
    """Shrink `pixels`, in place, and give them as JPEG."""
    side = LONGEST_SIDE[rendition]
    pixels.thumbnail((side, side))
    encoded = io.BytesIO()
    pixels.save(encoded, "JPEG", quality=QUALITY[rendition], comment=b"")
    return encoded.getvalue()

"""The stored files that a project's rows name. All others can be made again."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Count, Min

from labeling import files
from labeling.files import Rendition
from labeling.imports.rain import log_name
from labeling.models import Image, Project

CHUNK = 2000


@dataclass(frozen=True)
class Stored:
    name: str
    # What people know it as.
    title: str
    sha256: str = ""


def images_of(project: Project) -> Iterator[list[Image]]:
    images, last = project.images.order_by("pk"), 0
    while chunk := list(images.filter(pk__gt=last)[:CHUNK]):
        yield chunk
        last = chunk[-1].pk


def of_image(project: Project, image: Image) -> Iterator[Stored]:
    """Of an original that was left in place there is only the thumbnail."""
    hashes = [image.sha256] if image.volume else []
    for sha256 in hashes + ([] if image.location else [image.volume or image.sha256]):
        yield Stored(files.stored_name(project, sha256, Rendition.ORIGINAL), image.path, sha256)
    if image.location:
        yield Stored(files.stored_name(project, image.sha256, Rendition.THUMBNAIL), image.path)


def besides_images(project: Project) -> Iterator[Stored]:
    for number, name in project.model_versions.exclude(file="").values_list("number", "file"):
        yield Stored(name, f"model {number}")
    for item in project.imports.exclude(file=""):
        yield Stored(item.file, f"import {item.pk}")
        if "first" in item.preview:
            yield Stored(log_name(item), f"import {item.pk}")


def describe_in_place_originals() -> Iterator[str]:
    """Yield a notice for each project that has in-place originals, which no backup contains."""
    for project in Project.objects.order_by("slug"):
        summary = project.images.exclude(location="").aggregate(
            count=Count("pk"), example=Min("location")
        )
        if summary["count"]:
            yield (
                f"In-place originals of {project.slug} that aren't in the backup: "
                f"{summary['count']:,}, such as {summary['example']}. They need their own backup."
            )

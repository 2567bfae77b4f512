"""The part of a source's frame that counts, such as a fisheye's circle of sky."""

from dataclasses import asdict, dataclass
from typing import Any

from django.db import models, transaction
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from PIL import Image, ImageDraw

from labeling.errors import RefusedError, UndecidedError
from labeling.jobs import revisions
from labeling.models import Project, Source

LEAST_SIDE, OVERRUN = 0.02, 1
# In place of a source's name, for a picture that is seen whole.
NO_SOURCE = "none"


class Shape(models.TextChoices):
    RECTANGLE = "rectangle", _("Rectangle")
    CIRCLE = "circle", _("Circle")


@dataclass(frozen=True)
class Region:
    """A box in shares of the frame's width and height. A circle fills its box."""

    shape: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Within the frame, which a fisheye's circle may overrun."""
        return max(self.left, 0), max(self.top, 0), min(self.right, 1), min(self.bottom, 1)

    def cut(self, pixels: Image.Image) -> Image.Image:
        """Its box, with whatever lies outside a circle in black."""
        sides = pixels.size * 2
        left, top, right, bottom = (round(s * n) for s, n in zip(self.box, sides, strict=True))
        part = pixels.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
        if self.shape != Shape.CIRCLE:
            return part
        whole = zip(
            (self.left, self.top, self.right, self.bottom), sides, (left, top) * 2, strict=True
        )
        ImageDraw.Draw(mask := Image.new("L", part.size)).ellipse(
            [s * n - at for s, n, at in whole], 255
        )
        return Image.composite(part, Image.new("RGB", part.size), mask)


# By the sources' ids.
Regions = dict[int, Region]


def regions_of(project: Project) -> Regions:
    return from_json(dict(project.sources.filter(region__isnull=False).values_list("pk", "region")))


def as_json(regions: Regions) -> dict[str, Any]:
    return {str(pk): asdict(region) for pk, region in regions.items()}


def from_json(stored: dict[Any, Any]) -> Regions:
    return {int(pk): Region(**region) for pk, region in stored.items() if region}


def region_for(project: Project, source: str = "") -> Region | None:
    """Return the region for a picture from outside: that of `source`, or the one all images have.

    Raises UndecidedError if no source is named and the images' regions differ.
    """
    regions = regions_of(project)
    if source:
        if named := project.sources.filter(name=source).first():
            return regions.get(named.pk)
        if source == NO_SOURCE:
            return None
        raise RefusedError(gettext("There is no source “%(name)s”.") % {"name": source})
    ids = [None, *project.sources.values_list("pk", flat=True)] if regions else []
    used = {regions.get(pk or 0) for pk in ids if project.images.filter(source=pk).exists()}
    if len(used) > 1:
        names = list(project.sources.values_list("name", flat=True))
        message = gettext(
            "This project's sources have different regions. Say which source the picture is "
            "from: %(names)s, or “%(none)s” for the whole frame."
        )
        raise UndecidedError(message % {"names": ", ".join(names), "none": NO_SOURCE}, "source")
    return used.pop() if used else None


@transaction.atomic
def set_region(*, source: Source, region: Region | None) -> None:
    if region and not _is_sound(region):
        message = gettext(
            "A region spans at least a fiftieth of the frame, with left before right "
            "and top before bottom. Only a circle may overrun the frame."
        )
        raise RefusedError(message)
    source.project.lock()
    source.region = region and asdict(region)
    source.save(update_fields=["region"])
    revisions.announce(source.project, revisions.REGIONS)


def _is_sound(region: Region) -> bool:
    left, top, right, bottom = region.box
    sides = region.left, region.top, region.right, region.bottom
    within = (
        all(-OVERRUN <= each <= 1 + OVERRUN for each in sides)
        if region.shape == Shape.CIRCLE
        else sides == region.box
    )
    return within and min(right - left, bottom - top) >= LEAST_SIDE

"""A first guess at a fisheye's circle of sky."""

from contextlib import suppress

import numpy as np
from PIL import Image as Pillow

from labeling import files
from labeling.formats import pictures
from labeling.formats.errors import FormatError
from labeling.models import Source
from labeling.regions import Region, Shape

FRAMES, SIDE, RAYS = 24, 256, 120
# The circle's edge is where the brightness has fallen this far towards that of the corners.
EDGE = 0.25


def guess_region(source: Source) -> Region | None:
    """From the brightest that each pixel gets in some frames. None where there are none."""
    images = source.images.filter(project=source.project_id)
    if (newest := images.order_by("-time").first()) is None:
        return None
    recent = images.filter(width=newest.width, height=newest.height).order_by("-time")[
        : 60 * FRAMES
    ]
    sample = list(recent)
    scale = SIDE / max(newest.width, newest.height)
    size = max(round(newest.width * scale), 1), max(round(newest.height * scale), 1)
    greys = []
    for image in sample[:: -(-len(sample) // FRAMES)]:
        with (
            suppress(OSError, FormatError),
            files.open_rendition(source.project, image, files.Rendition.THUMBNAIL)[0] as file,
        ):
            greys.append(
                np.asarray(
                    pictures.decode(file).pixels.convert("L").resize(size, Pillow.Resampling.BOX)
                )
            )
    x, y, radius = (_circle(np.max(greys, axis=0).astype(float)) if greys else None) or (
        size[0] / 2,
        size[1] / 2,
        min(size) / 2,
    )
    sides = (
        (x - radius) / size[0],
        (y - radius) / size[1],
        (x + radius) / size[0],
        (y + radius) / size[1],
    )
    return Region(Shape.CIRCLE, *(round(float(each), 3) for each in sides))


def _circle(grey: np.ndarray) -> tuple[float, float, float] | None:
    """Its centre and radius, fitted to where rays from the middle leave the bright part."""
    height, width = grey.shape
    patch = max(min(grey.shape) // 12, 1)
    ends = slice(patch), slice(-patch, None)
    # A caption may fill a corner or two.
    dark = sorted(np.median(grey[rows, columns]) for rows in ends for columns in ends)[1]
    sky = np.median(grey[height // 4 : height - height // 4, width // 4 : width - width // 4])
    if sky - dark < 10:
        return None
    angles, steps = np.linspace(0, 2 * np.pi, RAYS, endpoint=False), np.arange(SIDE)
    xs, ys = (
        width / 2 + np.outer(np.cos(angles), steps),
        height / 2 + np.outer(np.sin(angles), steps),
    )
    inside = (xs >= 0) & (xs < width) & (ys >= 0) & (ys < height)
    dim = grey[
        ys.astype(int).clip(0, height - 1), xs.astype(int).clip(0, width - 1)
    ] < dark + EDGE * (sky - dark)
    out = dim & np.roll(dim, -2, axis=1) & inside & (steps > min(grey.shape) / 5)
    rays = np.flatnonzero(out.any(axis=1))
    if len(rays) < RAYS / 6:
        return None
    points = np.column_stack([each[rays, out[rays].argmax(axis=1)] for each in (xs, ys)])
    kept = np.ones(len(points), bool)
    # Trees and masts end some rays early, so the points that fit worst are left out.
    for _round in range(6):
        terms = np.column_stack([2 * points[kept], np.ones(kept.sum())])
        *centre, rest = np.linalg.lstsq(terms, (points[kept] ** 2).sum(axis=1))[0]
        radius = np.sqrt(max(rest + np.dot(centre, centre), 0))
        misses = np.abs(np.linalg.norm(points - centre, axis=1) - radius)
        kept = misses <= np.quantile(misses, 0.6)
    plausible = (
        min(grey.shape) / 5 < radius < max(grey.shape) * 0.6
        and 0 < centre[0] < width
        and 0 < centre[1] < height
    )
    return (centre[0], centre[1], radius) if plausible else None

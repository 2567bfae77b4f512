"""Stored vectors."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet
from numpy.typing import NDArray

from inference.backbone.parts import BACKBONES, SMALL, width
from inference.head import Floats, Rows
from inference.models import Vector
from labeling.jobs.run import Pause
from labeling.models import Image, Project
from labeling.statements import insert

DTYPE = "<f2"
CHUNK = 2500
SKETCH = 64
MOST_NUMBERS = 100_000_000


def of(project: Project, backbone: str) -> QuerySet[Vector]:
    return Vector.objects.filter(project=project, backbone=backbone)


def among(image_ids: list[int], backbone: str) -> QuerySet[Vector]:
    return Vector.objects.filter(image__in=image_ids, backbone=backbone)


def embedded(image_field: str, backbone: str) -> Exists:
    """A filter for rows whose image has its vector."""
    return Exists(Vector.objects.filter(image=OuterRef(image_field), backbone=backbone))


def held_in(matrix: Floats) -> list[str]:
    """The backbones whose vectors these rows begin with."""
    return [backbone for backbone in BACKBONES if width(backbone) <= matrix.shape[1]]


def rows_for(project: Project, image_ids: list[int], matrix: Floats) -> list[Vector]:
    rows = list(zip(image_ids, sketch(matrix), matrix.astype(DTYPE), strict=True))
    return [
        Vector(
            project_id=project.pk,
            image_id=pk,
            backbone=backbone,
            sketch=short.tobytes(),
            data=row[: width(backbone)].tobytes(),
        )
        for backbone in held_in(matrix)
        for pk, short, row in rows
    ]


def save(project: Project, image_ids: list[int], matrix: Floats) -> None:
    """Call it under the project's lock. An image that was deleted meanwhile is left out."""
    present = set(Image.objects.filter(pk__in=image_ids).values_list("pk", flat=True))
    rows = (each for each in rows_for(project, image_ids, matrix) if each.image_id in present)
    insert(rows, unique=("image", "backbone"))


def looks(matrix: Floats) -> Floats:
    """The columns by which images count as similar, which every backbone has."""
    return matrix[:, : SMALL.size].astype(np.float32)


def sketch(matrix: Floats) -> Floats:
    """A fixed random projection, which roughly keeps distances (Johnson and Lindenstrauss)."""
    projected: Floats = (looks(matrix) @ _directions()).astype(DTYPE)
    return projected


@cache
def _directions() -> Floats:
    # Sketches are stored, and only this generator's numbers are promised never to change.
    directions = np.random.RandomState(0).standard_normal((SMALL.size, SKETCH))
    return (directions / math.sqrt(SKETCH)).astype(np.float32)


def load(image_ids: list[int], backbone: str) -> Floats:
    """One row for each of these images, all of which had vectors when the job chose them."""
    found: dict[int, bytes | memoryview] = {}
    for start in range(0, len(image_ids), CHUNK):
        rows = among(image_ids[start : start + CHUNK], backbone)
        found.update(rows.values_list("image", "data"))
    if not found.keys() >= set(image_ids):
        # One has been deleted since, so the job starts afresh.
        raise Pause
    return stack([found[pk] for pk in image_ids], width(backbone))


def as_needed(image_ids: list[int], backbone: str) -> Rows:
    """As `load`, but very many are fetched only as they are used, so that memory stays bounded."""
    if len(image_ids) * width(backbone) <= MOST_NUMBERS:
        return load(image_ids, backbone)
    return _Stored(np.array(image_ids), backbone)


@dataclass(frozen=True)
class _Stored:
    image_ids: NDArray[np.integer]
    backbone: str

    def __len__(self) -> int:
        return len(self.image_ids)

    def __getitem__(self, rows: NDArray[np.integer], /) -> Floats:
        return load(self.image_ids[rows].tolist(), self.backbone)


def stack(blobs: Iterable[bytes | memoryview], columns: int = -1) -> Floats:
    rows = list(blobs)
    return np.frombuffer(b"".join(rows), dtype=DTYPE).reshape(len(rows), columns)

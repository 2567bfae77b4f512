"""Finding the images that look most like one image. This runs in the web process."""

from collections.abc import Iterator

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from inference import sketches, vectors
from inference.backbone.parts import FAST
from inference.head import Floats
from inference.models import Vector
from labeling.browse.cards import Card, card_or_404, cards
from labeling.browse.filters import Filters
from labeling.browse.sorts import Place, read_cursor
from labeling.errors import RefusedError
from labeling.models import Image, Project, Side, Verdict
from labeling.visibility import Viewer

# Sketches choose this many images, whose whole vectors then give the order.
GRID_SHORTLIST = 1000
LOOK_ALIKE_SHORTLIST = 200
LOOK_ALIKES = 6
FIRST_CHUNK, CHUNK = 2000, 5000
# So many candidates are quicker to list than to come across among the nearest.
FEW = 12_000


def nearest(project: Project, image_id: int, among: QuerySet[Image], most: int) -> list[Place]:
    """Up to `most` of these images, nearest first. None while the image has no vector."""
    stored = Vector.objects.filter(backbone=FAST)
    own = stored.filter(image=image_id).values_list("sketch", "data").first()
    if own is None:
        return []
    shortlist = _shortlist(project, vectors.stack([own[0]])[0], among, most)
    rows = list(stored.filter(image__in=shortlist).values_list("image", "data"))
    if not rows:
        return []
    looks = vectors.looks(vectors.stack([own[1], *(row[1] for row in rows)]))
    distances = np.linalg.norm(looks[1:] - looks[0], axis=1).tolist()
    return sorted(zip(distances, (row[0] for row in rows), strict=True))


def _shortlist(project: Project, sketch: Floats, among: QuerySet[Image], most: int) -> list[int]:
    candidates = among.values_list("pk", flat=True)
    few = list(candidates[: FEW + 1])
    if len(few) <= min(most, FEW):
        return few
    ids, distances = sketches.distances(project, sketch)
    if len(few) <= FEW:
        rows = np.isin(ids, few)
        return list(ids[rows][np.argsort(distances[rows])[:most]].tolist())
    found: list[int] = []
    for chunk in _nearest_first(ids, distances):
        # Asked about each id, the database looks at those images and no others.
        fitting = Image.objects.filter(Exists(among.filter(pk=OuterRef("pk"))), pk__in=chunk)
        allowed = set(fitting.values_list("pk", flat=True))
        found += [pk for pk in chunk if pk in allowed]
        if len(found) >= most:
            break
    return found[:most]


def _nearest_first(ids: NDArray[np.int64], distances: Floats) -> Iterator[list[int]]:
    """In chunks. The first few are often enough, and are found without sorting the rest."""
    left, size = np.arange(len(ids)), FIRST_CHUNK
    while len(left):
        order = left[np.argpartition(distances[left], min(size, len(left)) - 1)]
        near, left, size = order[:size], order[size:], 20 * size
        ranked = ids[near[np.argsort(distances[near])]].tolist()
        yield from (ranked[start : start + CHUNK] for start in range(0, len(ranked), CHUNK))


def by_similarity(viewer: Viewer, images: QuerySet[Image], filters: Filters) -> list[Place]:
    if filters.like is None:
        raise RefusedError(_("To sort by similarity, open an image and choose “Find similar”."))
    if card_or_404(viewer, filters.like).blind:
        raise RefusedError(_("That image is labelled blind, so its look-alikes aren't shown."))
    if not Vector.objects.filter(image=filters.like, backbone=FAST).exists():
        raise RefusedError(_("The model hasn't read that image yet. Try again shortly."))
    places = nearest(viewer.project, filters.like, images, GRID_SHORTLIST)
    if filters.cursor:
        last = read_cursor(filters.cursor, float)
        places = [place for place in places if place > last]
    return places[: filters.limit + 1]


def look_alikes(viewer: Viewer, image_id: int) -> list[Card]:
    """The most similar images that have labels already. A blind image gets none."""
    if card_or_404(viewer, image_id).blind:
        return []
    labelled = viewer.project.images.filter(
        viewer.sees_labels(), side=Side.TRAIN, state=Image.State.LABELLED
    ).exclude(verdict__basis=Verdict.Basis.AUTO)
    places = nearest(viewer.project, image_id, labelled.exclude(pk=image_id), LOOK_ALIKE_SHORTLIST)
    return cards(viewer, [pk for _distance, pk in places[:LOOK_ALIKES]])

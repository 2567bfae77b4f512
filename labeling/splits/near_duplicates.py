"""An in-memory index of a project's perceptual hashes, for finding near-duplicates."""

from datetime import date
from functools import lru_cache
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from labeling.ingest.likeness import MAX_DISTANCE, distances
from labeling.jobs import revisions
from labeling.models import Project, Revision, Side

# `day` is a date's ordinal, or 0 for an image that has none.
ENTRY = np.dtype([("id", np.int64), ("group", np.int64), ("day", np.int32), ("is_test", np.bool_)])

type Entries = NDArray[np.void]


class _HashTable:
    """Searched by brute force: a million hashes take about a millisecond."""

    def __init__(self) -> None:
        self._hashes, self._entries = np.empty(64, np.int64), np.empty(64, ENTRY)
        self._count = 0

    def add(self, perceptual_hash: int, entry: tuple[int, int, int, bool]) -> None:
        if self._count == len(self._hashes):
            self._hashes = np.resize(self._hashes, 2 * self._count)
            self._entries = np.resize(self._entries, 2 * self._count)
        self._hashes[self._count], self._entries[self._count] = perceptual_hash, entry
        self._count += 1

    def search(self, perceptual_hash: int) -> Entries:
        bit_counts = distances(self._hashes[: self._count], perceptual_hash)
        rows = np.flatnonzero(bit_counts <= MAX_DISTANCE)
        return self._entries[rows[np.argsort(bit_counts[rows], kind="stable")]]


class NearDuplicateIndex:
    def __init__(self) -> None:
        self._all, self._untimed = _HashTable(), _HashTable()
        self.last_image_id = 0

    def add(
        self, perceptual_hash: int, *, image_id: int, group: int, day: date | None, side: str = ""
    ) -> None:
        entry = (image_id, group, day.toordinal() if day else 0, side == Side.TEST)
        self._all.add(perceptual_hash, entry)
        if day is None:
            self._untimed.add(perceptual_hash, entry)

    def find_near_duplicates(self, perceptual_hash: int, *, is_timed: bool) -> Entries:
        """Return the entries of an image's near-duplicates, nearest first.

        Two timed frames are never near-duplicates: their days decide whether they are independent,
        since a fixed camera's frames resemble each other all year.
        """
        return (self._untimed if is_timed else self._all).search(perceptual_hash)


def load_index(project: Project) -> NearDuplicateIndex:
    """Return this process's index of the project, updated with the images saved since last time.

    A caller that adds images must hold the project lock, and call it before saving any.
    """
    retimed = Revision.objects.filter(project=project, topic=revisions.SPLIT)
    index = _get_cached_index(project.uid, retimed.values_list("number", flat=True).first())
    newer = project.images.filter(pk__gt=index.last_image_id).order_by("pk")
    rows = newer.values_list("pk", "perceptual_hash", "group", "day", "side")
    for pk, perceptual_hash, group, day, side in rows.iterator():
        index.add(perceptual_hash, image_id=pk, group=group, day=day, side=side)
        index.last_image_id = pk
    return index


@lru_cache(maxsize=4)
def _get_cached_index(project_uid: UUID, split_revision: int | None) -> NearDuplicateIndex:
    return NearDuplicateIndex()

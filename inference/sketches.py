"""A project's sketches in memory, for the web process: 268 bytes an image.

Reading a million of them row by row takes many seconds, so whole blocks are also kept as files.
"""

import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any
from uuid import UUID

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from numpy.typing import NDArray

from inference import registry, vectors
from inference.backbone.parts import FAST
from inference.head import Floats
from inference.models import Outfit
from labeling.jobs.run import Run
from labeling.models import Project

# A block has the project's vectors among so many consecutive ids.
SPAN = 20_000
ROW = np.dtype([("pk", "<i8"), ("image", "<i8"), ("sketch", vectors.DTYPE, vectors.SKETCH)])


def _blocks(project: Project, after: int) -> Iterator[NDArray[Any]]:
    """Vectors are saved under the project's lock, so none turns up behind the last one read."""
    stored = vectors.of(project, FAST).order_by("pk").values_list("pk", "image", "sketch")

    framing = Outfit.of(project).framing.to_bytes(4)

    def packed(rows: Any) -> bytes:
        return b"".join(
            pk.to_bytes(8, "little") + image.to_bytes(8, "little") + sketch
            for pk, image, sketch in rows
        )

    while first := stored.filter(pk__gt=after).first():
        start = first[0] - first[0] % SPAN
        rows, name = (
            stored.filter(pk__gt=after, pk__lt=start + SPAN),
            f"{project.folder}/sketches/{start}",
        )
        whole, content = after < max(start, 1) and stored.filter(pk__gte=start + SPAN).exists(), b""
        with suppress(OSError):
            content = registry.read(name) if whole else b""
        # After a restore, or a change of region, the file may be of other vectors.
        if not (content and content.endswith(packed(rows.reverse()[:1]) + framing)):
            content = packed(rows) + framing
            with suppress(OSError):
                if whole:
                    default_storage.save(name, ContentFile(content))
        if len(block := np.frombuffer(content.removesuffix(framing), ROW)):
            after = int(block["pk"][-1])
            yield block


def file_blocks(run: Run) -> None:
    """So that no page has to."""
    if vectors.of(run.project, FAST)[SPAN:].exists():
        for _block in _blocks(run.project, 0):
            pass


class _Memory:
    """Deleted images' sketches stay, to no effect."""

    def __init__(self) -> None:
        self._lock, self._last = threading.Lock(), 0
        # Images' ids, their sketches, and the sketches' squared lengths.
        self._parts: list[tuple[NDArray[np.int64], Floats, Floats]] = []

    def parts(self, project: Project) -> list[tuple[NDArray[np.int64], Floats, Floats]]:
        with self._lock:
            for block in _blocks(project, self._last):
                ids, rows = block["image"].copy(), block["sketch"].astype(np.float32)
                if self._parts and len(self._parts[-1][0]) < SPAN // 4:
                    short = self._parts.pop()
                    ids, rows = np.concatenate([short[0], ids]), np.concatenate([short[1], rows])
                self._parts.append((ids, rows, np.einsum("ij,ij->i", rows, rows)))
                self._last = int(block["pk"][-1])
            return list(self._parts)


@lru_cache(maxsize=2)
def _memory(uid: UUID, framing: int) -> _Memory:
    return _Memory()


def distances(project: Project, sketch: Floats) -> tuple[NDArray[np.int64], Floats]:
    """Every image's id, and a figure that rises with its distance from this sketch."""
    parts, own = (
        _memory(project.uid, Outfit.of(project).framing).parts(project),
        -2 * sketch.astype(np.float32),
    )
    figures = [lengths + np.einsum("ij,j->i", rows, own) for _ids, rows, lengths in parts]
    return np.concatenate([part[0] for part in parts]), np.concatenate(figures)

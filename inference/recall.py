"""Judging stored images. After every label, nearly the same ones are judged again.

A large project's head keeps its centres from one label to the next, so the images' kernel values,
which are nearly all of the work, can be kept too.
"""

import hashlib
from functools import lru_cache
from uuid import UUID

import numpy as np

from inference import vectors
from inference.head import Floats, Head, Judgement

# Images to a project, at 8 KB each.
MOST = 8000

Known = dict[int, tuple[Floats, np.bool_]]


def judge(head: Head, image_ids: list[int], known: Known | None = None) -> Judgement:
    """A row for each image. `known` is from `memory`."""
    starts = range(0, max(len(image_ids), 1), vectors.CHUNK)
    chunks = (image_ids[start : start + vectors.CHUNK] for start in starts)
    fields = (vars(_judge(head, each, {} if known is None else known)).values() for each in chunks)
    return Judgement(*map(np.concatenate, zip(*fields, strict=True)))


def probabilities(head: Head, image_ids: list[int]) -> Floats:
    return judge(head, image_ids).chances


def memory(project_uid: UUID, head: Head, framing: int) -> Known:
    """What this process has kept for heads that differ from this one only in their weights."""
    basis = hashlib.sha256(repr((head.reach, framing)).encode())
    for array in (head.centres[:, :16], head.space.mean, head.space.scale, head.space.shares):
        basis.update(array.tobytes())
    bases = _bases(project_uid)
    known = bases.get(basis.digest(), {})
    bases.clear()
    return bases.setdefault(basis.digest(), known if len(known) < MOST else {})


@lru_cache(maxsize=4)
def _bases(project_uid: UUID) -> dict[bytes, Known]:
    return {}


def _judge(head: Head, image_ids: list[int], known: Known) -> Judgement:
    missing = [pk for pk in image_ids if pk not in known]
    rows = zip(*head.compare(vectors.load(missing, head.backbone)), strict=True)
    fresh = dict(zip(missing, rows, strict=True))
    likeness = np.empty((len(image_ids), len(head.centres)), dtype=np.float32)
    unfamiliar = np.empty(len(image_ids), dtype=bool)
    for row, pk in enumerate(image_ids):
        likeness[row], unfamiliar[row] = fresh.get(pk) or known[pk]
    if len(known) < MOST:
        known.update(fresh)
    return head.decide(likeness, unfamiliar)

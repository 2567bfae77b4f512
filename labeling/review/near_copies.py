"""Finding near copies that carry different labels. It needs no model, so it covers test images."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from labeling.ingest.likeness import MAX_DISTANCE, distances
from labeling.models import Image, Project, Verdict


def conflicts(project: Project, doubts: dict[int, float]) -> Iterator[tuple[int, int]]:
    """Each image whose label loses to its near copies', with the best of those copies.

    A reviewed label wins, then the more common one, then the less doubted, then the older. Once
    a reviewer has confirmed the loser, the other side loses in its turn.
    """
    settled = project.verdicts.filter(image__state=Image.State.LABELLED)
    rows = settled.exclude(basis=Verdict.Basis.AUTO).order_by("image")
    groups = defaultdict(list)
    for group, pk, value, label, basis in rows.values_list(
        "image__group", "image", "image__perceptual_hash", "label", "basis"
    ):
        groups[group].append((pk, value, label, basis == Verdict.Basis.REVIEWED))
    for members in groups.values():
        if len({member[2] for member in members}) > 1:
            yield from _within_group(members, doubts)


def _within_group(
    members: list[tuple[int, int, int, bool]], doubts: dict[int, float]
) -> Iterator[tuple[int, int]]:
    ids, hashes, labels, reviewed = (np.array(column) for column in zip(*members, strict=True))
    doubt = np.array([doubts.get(pk, 0) for pk in ids.tolist()])
    for row in np.flatnonzero(~reviewed):
        near = np.flatnonzero(distances(hashes, int(hashes[row])) <= MAX_DISTANCE)
        _, classes, sizes = np.unique(labels[near], return_inverse=True, return_counts=True)
        best = near[np.lexsort((doubt[near], -sizes[classes], ~reviewed[near]))[0]]
        if labels[best] != labels[row]:
            yield int(ids[row]), int(ids[best])

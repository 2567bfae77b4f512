"""What a strategy has to go on: the labels so far, and a pool of waiting images."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from django.db.models import QuerySet

from inference import recall, vectors
from inference.backbone.parts import BACKBONES
from inference.head import Floats, Head, Judgement, Space, kernel
from inference.models import Outfit
from inference.picking import Picker
from labeling.models import LabelClass, Project, Slot, Suggestion
from labeling.queue import slots

# So many images are put at the head of the queue.
CHOSEN = 50
# They are chosen among the present head and a random sample, and up to so many leads.
SAMPLE, LEADS = 1700, 300
# So many of the newest answers count as just given.
RECENT = 20
# Without a model, the measures count this much, so that the first picks differ in them too.
FIRST_SHARE = 0.1


@dataclass(frozen=True)
class Situation:
    project: Project
    backbone: str
    head: Head | None
    # The class keys of the training labels, by image.
    labels: dict[int, str]
    # Training images that are out with someone, and the slots that aren't.
    leased: list[int]
    free: QuerySet[Slot]

    def suggested(self, label: LabelClass | None, most: int) -> list[int]:
        """Waiting images that are most surely this class or, with none, that are least sure."""
        surest = Suggestion.objects.filter(label=label).order_by("-confidence", "-image")
        rows = surest if label else self.project.suggestions.order_by("confidence", "image")
        # The surest are the class's labelled images, so it looks past as many as there are.
        labelled = sum(key == label.key for key in self.labels.values()) if label else 0
        ids = rows.values_list("image", flat=True)[: labelled + 2 * most]
        return self.waiting([pk for pk in ids if pk not in self.labels][: 2 * most])[:most]

    def waiting(self, image_ids: list[int]) -> list[int]:
        """Those that may be chosen, in the same order."""
        found = Slot.objects.filter(slots.ORDERABLE, image__in=image_ids, first=True)
        read = found.filter(vectors.embedded("image", self.backbone))
        allowed = set(read.values_list("image", flat=True)).difference(self.leased)
        return [pk for pk in image_ids if pk in allowed]


class Survey:
    """The pool, and what the model makes of it."""

    def __init__(self, situation: Situation, leads: Iterable[int] = ()) -> None:
        backbone, head = situation.backbone, situation.head
        read = situation.free.filter(vectors.embedded("image", backbone)).order_by("-priority")
        self.ids = list(dict.fromkeys([*read.values_list("image", flat=True)[:SAMPLE], *leads]))
        self.turns = range(min(CHOSEN, len(self.ids)))
        self.judgement: Judgement | None = None
        if not self.ids:
            return
        matrix = vectors.load(self.ids, backbone)
        self._space = head.space if head else _first_space(matrix, backbone)
        self._backbone, self._points = backbone, self._space.place(matrix)
        answered = situation.project.annotations.order_by("-pk").values_list("image", flat=True)
        recent = [*situation.leased, *(pk for pk in answered[:RECENT] if pk in situation.labels)]
        self._recent = self._place(recent)
        if head:
            self.judgement = recall.judge(
                head,
                self.ids,
                recall.memory(situation.project.uid, head, Outfit.of(situation.project).framing),
            )
        self._covered = self.judgement.covered if self.judgement else self.like(situation.labels)

    def like(self, image_ids: Iterable[int]) -> Floats:
        """Each pool image's likeness to the nearest of these, or of the last of very many."""
        likeness = kernel(self._points, self._place(list(image_ids)[-SAMPLE:]))
        nearest: Floats = likeness.max(axis=1, initial=0)
        return nearest

    def picker(self, weights: Floats | None = None) -> Picker:
        weights = np.ones(len(self.ids), dtype=np.float32) if weights is None else weights
        return Picker(self._points, self._recent, self._covered, weights)

    def _place(self, image_ids: list[int]) -> Floats:
        rows = vectors.among(image_ids, self._backbone).values_list("image", flat=True)
        return self._space.place(vectors.load(list(rows), self._backbone))


def _first_space(matrix: Floats, backbone: str) -> Space:
    usual = BACKBONES[backbone]
    shares = {part: share if part.repository else FIRST_SHARE for part, share in usual.items()}
    return Space.around(matrix, shares)

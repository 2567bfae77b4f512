"""Keeping a large project's fit in a worker's memory, so that a label costs only its own term."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from django.db import connection

from inference import vectors
from inference.head import Floats, Head, Rows, Space
from inference.models import LIVE, ModelVersion, Outfit
from labeling.jobs.run import Pause
from labeling.models import Project
from training.calibration import Integers
from training.examples import Examples, space_of, training_examples
from training.ridge import Fit

# Up to this many labels, fitting afresh is quick enough.
ALWAYS_AFRESH = 600
# Once this share of the labels has changed, a fresh fit is begun, to choose the centres, blend
# and calibration again. Beyond the second share, it is waited for.
STALE, TOO_STALE = 0.03, 0.15

Labels = set[tuple[int, str]]
_background = ThreadPoolExecutor(1)
# Held while someone waits for the queue's head. A fit in the background stands still meanwhile.
urgent = threading.Lock()


@dataclass(frozen=True)
class _GivingWay:
    rows: Rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Integers, /) -> Floats:
        with urgent:
            pass
        return self.rows[rows]


@dataclass
class _State:
    fit: Fit
    first: Labels
    now: Labels


class Learner:
    def __init__(self, backbone: str) -> None:
        self._backbone = backbone
        self._state: _State | None = None
        self._coming: Future[_State] | None = None

    def learn(self, project: Project, examples: Examples) -> Head:
        if self._coming and self._coming.done():
            coming, self._coming = self._coming, None
            self._state = coming.result()
        state, self._state = self._state, None
        if not (state and self._amend(state, examples)):
            matrix, space = self._read(project, examples)
            state, self._coming = self._fresh(matrix, examples, space), None
        self._state = state
        return state.fit.head

    def renew(self, project: Project, examples: Examples) -> None:
        """Call it when nobody waits any more. Until the new fit is ready, the old one serves."""
        if self._state and not self._coming:
            drift = len(self._state.first ^ self._state.now) / len(self._state.first)
            if drift > STALE:
                matrix, space = self._read(project, examples)
                self._coming = _background.submit(self._in_thread, matrix, examples, space)

    def _fresh(self, matrix: Rows, examples: Examples, space: Space) -> _State:
        fit = Fit(matrix, examples.labels, examples.groups, space, self._backbone)
        return _State(fit, _labels_of(examples), _labels_of(examples))

    def _read(self, project: Project, examples: Examples) -> tuple[Rows, Space]:
        matrix = vectors.as_needed(examples.image_ids, self._backbone)
        return matrix, space_of(project, self._backbone)

    def _in_thread(self, matrix: Rows, examples: Examples, space: Space) -> _State:
        try:
            return self._fresh(_GivingWay(matrix), examples, space)
        finally:
            connection.close()

    def _amend(self, state: _State, examples: Examples) -> bool:
        labels = _labels_of(examples)
        if len(labels) <= ALWAYS_AFRESH or len(state.first ^ labels) > TOO_STALE * len(state.first):
            return False
        changes = sorted(state.now ^ labels)
        ids = [pk for pk, _key in changes]
        # A class has come or gone, or an image whose label must be unlearnt has been deleted.
        same_classes = set(examples.labels) == set(state.fit.head.classes)
        if not same_classes or vectors.among(ids, self._backbone).count() < len(set(ids)):
            return False
        added = [each in labels for each in changes]
        state.fit.amend(vectors.load(ids, self._backbone), [key for _pk, key in changes], added)
        state.now = labels
        return True


def warm_up() -> None:
    """The project that was labelled last is likely to be next, and its first fit is slow."""
    models = ModelVersion.objects.filter(recipe=LIVE, project__deleted=False)
    last = models.defer("trained_on").order_by("pk").last()
    if last and last.label_count > ALWAYS_AFRESH:
        examples = training_examples(last.project, last.backbone)
        if len(set(examples.labels)) >= 2:
            # An image was deleted just now.
            with suppress(Pause):
                of(last.project.uid, last.backbone, Outfit.of(last.project).framing).learn(
                    last.project, examples
                )


@lru_cache(maxsize=4)
def of(project_uid: UUID, backbone: str, framing: int) -> Learner:
    """With a new `framing`, the vectors that it had learnt from are others."""
    return Learner(backbone)


def _labels_of(examples: Examples) -> Labels:
    return set(zip(examples.image_ids, examples.labels, strict=True))

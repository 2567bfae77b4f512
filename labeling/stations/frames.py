"""What is known of each frame of a source, and how long each frame stands for."""

from collections.abc import Iterable
from datetime import datetime
from enum import IntEnum
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from labeling.classes import ClassFinder
from labeling.models import Image, Side, Source, Verdict
from labeling.statements import Given, selects

Floats = NDArray[np.float64]
Rows = QuerySet[Image, tuple[Any, ...]]
# A pause is a gap if it is this many times as long as those around it, and longer than the least.
GAP_RATIO, LEAST_GAP, ALWAYS_GAP = 2.5, 180, 3 * 3600
# Frames may come in bursts of up to this long, as bracketed exposures and a radar's sweeps do.
LONGEST_BURST = 300
LONGEST_FRAME, LONE_FRAME = 3600, 60
ABNORMAL = "abnormal"


class By(IntEnum):
    """Where a frame's class comes from. These are stored."""

    NOBODY = 0
    MODEL = 1
    # The model finds it unlike any labelled image.
    GUESS = 2
    VERDICT = 3
    UNUSABLE = 4


class Frame(NamedTuple):
    id: int
    time: datetime
    by: By
    # A class's id, or 0.
    label: int
    confidence: float
    basis: str
    side: str
    sha256: str
    added_at: datetime
    volume: str

    @property
    def is_test_prediction(self) -> bool:
        """Whether showing its class to someone means that they can't label it blind."""
        return self.side == Side.TEST and self.by in (By.MODEL, By.GUESS)

    def is_sure(self, source: Source) -> bool:
        return self.by == By.VERDICT or (
            self.by == By.MODEL and self.confidence >= source.sure_from
        )


def timed(source: Source) -> QuerySet[Image]:
    """In order. Filter it by `time`, which has the index."""
    return _timed(source.pk, source.project_id)


def _timed(source: Given, project: Given) -> QuerySet[Image]:
    images = Image.objects.filter(source=source, project=project, captured_at__isnull=False)
    return images.order_by("time", "pk")


@selects
def _last_rows(source: Given, project: Given, until: Given, *, count: int) -> Rows:
    return _rows(_timed(source, project).filter(time__lte=until).reverse())[:count]


def last_frames(source: Source, until: datetime, count: int) -> list[Frame]:
    return _read(reversed(_last_rows(source, source.project_id, until, count=count)))


def frames_of(images: QuerySet[Image]) -> list[Frame]:
    return _read(_rows(images))


def _rows(images: QuerySet[Image]) -> Rows:
    return images.values_list(
        *("pk", "time", "state", "verdict__label", "verdict__basis", "suggestion__label"),
        *("suggestion__confidence", "suggestion__unfamiliar", "side", "sha256", "created_at"),
        "volume",
    )


def _read(rows: Iterable[tuple[Any, ...]]) -> list[Frame]:
    """A verdict that people or a gauge gave comes before the model's suggestion."""
    frames = []
    for pk, time, state, label, basis, suggested, confidence, unfamiliar, *rest in rows:
        if state == Image.State.UNUSABLE:
            said = By.UNUSABLE, 0, 1.0
        elif label and basis != Verdict.Basis.AUTO:
            said = By.VERDICT, label, 1.0
        elif suggested:
            said = By.GUESS if unfamiliar else By.MODEL, suggested, confidence
        else:
            said = By.NOBODY, 0, 0.0
        frames.append(Frame(pk, time, *said, basis or "", *rest))
    return frames


def by_volume(source: Source, frames: list[Frame]) -> list[Frame]:
    """One sweep speaks for each radar volume: an abnormal one if there is any, else the first."""
    if len(source.elevations) < 2:
        return frames
    finder = ClassFinder(source.project)
    bad = {each.pk for each in finder.classes if finder.final(each).key == ABNORMAL}
    volumes = (list(same) for _key, same in groupby(frames, lambda each: each.volume or each.id))
    return [
        max(
            sweeps, key=lambda e: (e.label in bad and e.is_sure(source), e.by == By.NOBODY)
        )._replace(time=sweeps[0].time)
        for sweeps in volumes
    ]


def spans(times: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """For each frame: the seconds that it stands for, and whether a gap follows it.

    A frame lasts until the next. Before a gap it lasts as long as those before it did.
    """
    if len(times) < 2:
        return np.full(len(times), float(LONE_FRAME)), np.ones(len(times), bool)
    pauses = np.append(np.diff(times), np.inf)
    long = np.flatnonzero(pauses > LEAST_GAP)
    bursts = times[long] - times[np.append(0, long[:-1] + 1)]
    rests = np.where((bursts <= LONGEST_BURST) & (pauses[long] <= ALWAYS_GAP), pauses[long], 0)
    before, after = np.maximum(
        _medians_around(np.pad(pauses[:-1], (3, 4), "symmetric"), long),
        _medians_around(np.pad(rests, 3), np.arange(len(long))),
    )
    is_gap = pauses[long] > np.minimum(GAP_RATIO * np.maximum(before, after), ALWAYS_GAP)
    gaps = np.zeros(len(times), bool)
    gaps[long[is_gap]] = True
    pauses[gaps] = np.minimum(
        pauses[gaps],
        np.where(before > ALWAYS_GAP, LONE_FRAME, before)[is_gap].clip(1, LONGEST_FRAME),
    )
    return pauses, gaps


def _medians_around(padded: Floats, places: NDArray[np.intp]) -> list[Floats]:
    """Of the three values before each place, and of the three after it."""
    return [np.median(padded[places[:, None] + n + np.arange(3)], axis=1) for n in (0, 4)]


def spans_of(frames: list[Frame]) -> tuple[Floats, NDArray[np.bool_]]:
    return spans(np.array([each.time.timestamp() for each in frames]))

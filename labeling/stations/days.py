"""Packing each day's frames into one row, and loading many days at once."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from numpy.typing import NDArray

from labeling.jobs.run import Run
from labeling.models import Day, Source
from labeling.stations import neighbours
from labeling.stations.changes import DAY, NEAR
from labeling.stations.frames import Frame, by_volume, frames_of, timed

# Confidence is in ten-thousandths, as suggestions have it.
FRAME = np.dtype([("time", "<f8"), ("label", "<i4"), ("confidence", "<u2"), ("by", "u1")])
CERTAIN = 10_000


def _unpacked() -> QuerySet[Day]:
    return Day.objects.exclude(change=0)


def due() -> set[int]:
    return set(
        _unpacked()
        .filter(source__project__deleted=False)
        .values_list("source__project", flat=True)
        .distinct()
    )


def pack_changed(run: Run) -> None:
    """The newest first, since those are what people look at."""
    waiting = (
        _unpacked().filter(source__project=run.project).select_related("source").defer("frames")
    )
    days = list(waiting.order_by("-number"))
    for done, day in enumerate(days, 1):
        frames = _frames(day.source, day.number, margin=NEAR)
        own = [each for each in frames if each.time.timestamp() // DAY == day.number]
        odd = neighbours.contradicting(day.source, frames)
        with transaction.atomic():
            run.project.lock()
            row = Day.objects.filter(pk=day.pk)
            if row.filter(change=day.change).update(frames=_packed(own), change=0):
                neighbours.flag(run.project, own, odd)
            else:
                row.update(frames=_packed(own))
        run.progress(done, len(days))


def load(
    source: Source, since: float, until: float, patience: float | None = None
) -> tuple[NDArray[Any], int]:
    """The frames of the UTC days that touch these times, and how many days are out of date.

    Days that have changed are read afresh, the newest first, for `patience` seconds at most.
    """
    deadline = time.monotonic() + (float("inf") if patience is None else patience)
    days = source.days.filter(number__range=(since // DAY, until // DAY)).order_by("-number")
    parts, behind = [], 0
    for number, frames, change in days.values_list("number", "frames", "change"):
        fresh = change and time.monotonic() < deadline
        parts.append(_packed(_frames(source, number)) if fresh else frames)
        behind += bool(change and not fresh)
    return np.frombuffer(b"".join(reversed(parts)), FRAME), behind


def _frames(source: Source, number: int, margin: int = 0) -> list[Frame]:
    start, more = datetime.fromtimestamp(number * DAY, UTC), timedelta(seconds=margin)
    images = timed(source).filter(time__gte=start - more, time__lt=start + timedelta(1) + more)
    return by_volume(source, frames_of(images))


def _packed(frames: list[Frame]) -> bytes:
    rows = [(e.time.timestamp(), e.label, round(e.confidence * CERTAIN), e.by) for e in frames]
    return np.array(rows, FRAME).tobytes()

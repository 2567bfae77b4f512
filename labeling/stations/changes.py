"""Noting which days of which sources have changed. Call it in the change's transaction."""

import time
from collections.abc import Iterable
from datetime import datetime

from labeling.models import Day, Image
from labeling.statements import insert

DAY = 86400
# A frame near midnight is also a neighbour of another day's.
NEAR = 900


def note_frames(frames: Iterable[tuple[int | None, datetime | None]]) -> None:
    """Each is a source's id and a capture time."""
    days = {
        (source_id, int(captured_at.timestamp() + shift) // DAY)
        for source_id, captured_at in frames
        if source_id and captured_at
        for shift in (-NEAR, NEAR)
    }
    insert(
        (
            Day(source_id=source_id, number=number, change=time.time_ns())
            for source_id, number in sorted(days)
        ),
        unique=("source", "number"),
        replacing=("change",),
    )


def note_images(images: Iterable[Image]) -> None:
    note_frames((each.source_id, each.captured_at) for each in images)


def note_source(source_id: int) -> None:
    Day.objects.filter(source=source_id).update(change=time.time_ns())

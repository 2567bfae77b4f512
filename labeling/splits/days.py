"""The day, which is the unit of independence for timed frames, and each side's days."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, date, datetime, timedelta, tzinfo
from itertools import accumulate
from typing import Self
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import Count, Max, Min, QuerySet

from labeling.jobs import revisions
from labeling.models import DaySpan, Image, Project, Side, Source

# A day runs from one mean sunrise to the next, so it holds a whole daytime and a whole night.
DAY_START = timedelta(hours=6)
# Frames this close together show the same sky, even across the boundary of a day.
MIN_SEPARATION = timedelta(minutes=30)
DEGREES_PER_HOUR = 15


def get_day(time: datetime, source: Source | None, zone: tzinfo = UTC) -> date:
    """Return the date on which the day that contains `time` starts.

    Local time is solar time where `source` has a longitude, and otherwise its clock's. `zone` is
    the clock of a frame that has no source.
    """
    shifted = time.astimezone(UTC) - DAY_START
    if source and source.longitude is not None:
        return (shifted + timedelta(hours=source.longitude / DEGREES_PER_HOUR)).date()
    return shifted.astimezone(ZoneInfo(source.timezone) if source else zone).date()


def extend_day_spans(project: Project, images: Iterable[Image]) -> None:
    """Add newly timed `images` to the day spans. The caller must hold the project lock."""
    times_by_key: dict[tuple[date, str], list[datetime]] = defaultdict(list)
    for image in images:
        if image.captured_at and image.day:
            times_by_key[image.day, image.side].append(image.captured_at)
    rows = project.day_spans.filter(day__in={day for day, _side in times_by_key})
    stored = {(span.day, span.side): span for span in rows}
    spans = []
    for (day, side), times in times_by_key.items():
        span = DaySpan(project=project, day=day, side=side, image_count=len(times))
        if earlier := stored.get((day, side)):
            span.image_count += earlier.image_count
            times += [earlier.first_time, earlier.last_time]
        span.first_time, span.last_time = min(times), max(times)
        spans.append(span)
    DaySpan.objects.bulk_create(
        spans,
        update_conflicts=True,
        unique_fields=["project", "day", "side"],
        update_fields=["first_time", "last_time", "image_count"],
    )


def compute_day_spans(images: QuerySet[Image]) -> list[DaySpan]:
    """Return unsaved spans for the timed frames among `images`."""
    rows = images.filter(captured_at__isnull=False, day__isnull=False).values("day", "side")
    rows = rows.annotate(
        first_time=Min("captured_at"), last_time=Max("captured_at"), image_count=Count("*")
    )
    return [DaySpan(**row) for row in rows]


@transaction.atomic
def rebuild_day_spans(project: Project, days: Collection[date] | None = None) -> None:
    """Recompute the spans of `days`, or of all days, after frames were deleted or moved."""
    project.lock()
    images, stored = project.images.all(), project.day_spans.all()
    if days is not None:
        images, stored = images.filter(day__in=days), stored.filter(day__in=days)
        bounds = stored.aggregate(first=Min("first_time"), last=Max("last_time"))
        images = (
            images.filter(time__range=tuple(bounds.values())) if bounds["first"] else images.none()
        )
    spans = compute_day_spans(images)
    for span in spans:
        span.project = project
    stored.delete()
    DaySpan.objects.bulk_create(spans)
    revisions.announce(project, revisions.SPLIT)


class TrainingDays:
    """The days and times that training frames cover."""

    def __init__(self, spans: Iterable[DaySpan]) -> None:
        ordered = sorted(spans, key=lambda span: span.first_time)
        self.days = {span.day for span in ordered}
        self._starts = [span.first_time - MIN_SEPARATION for span in ordered]
        self._ends = list(accumulate((span.last_time + MIN_SEPARATION for span in ordered), max))

    @classmethod
    def load(cls, project: Project) -> Self:
        """Return the coverage of the project's training side, labelled or not."""
        return cls(project.day_spans.filter(side=Side.TRAIN))

    def covers(self, day: date | None, time: datetime | None) -> bool:
        """Return True if a frame is on a training day, or within MIN_SEPARATION of one's frames."""
        return day in self.days or (time is not None and self._overlaps(time, time))

    def touches(self, span: DaySpan) -> bool:
        """Return True if `covers` may be true for some frame of `span`."""
        return span.day in self.days or self._overlaps(span.first_time, span.last_time)

    def _overlaps(self, start: datetime, end: datetime) -> bool:
        index = bisect_right(self._starts, end)
        return index > 0 and self._ends[index - 1] >= start

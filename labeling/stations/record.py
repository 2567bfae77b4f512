"""A source's classes over a period: frame by frame, and minute by minute."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property
from itertools import pairwise
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from django.utils import timezone
from django.utils.translation import gettext as _
from numpy.typing import NDArray
from rest_framework import serializers

from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.ingest.capture_time import FIRST_YEAR, LAST_YEAR
from labeling.models import Source
from labeling.stations import days, sky
from labeling.stations.changes import DAY
from labeling.stations.frames import By, Floats, spans, timed
from labeling.stations.now import AHEAD

Flags = NDArray[np.bool_]
Numbers = NDArray[np.integer[Any]]
MOST_YEARS = 5
# A night that starts on the last day runs on into the next.
MARGIN = 2 * DAY
# The sun and the moon are placed this many minutes apart, and interpolated between.
SKY_STEP = 5


@dataclass(frozen=True)
class Period:
    """Whole days of some zone, the last included."""

    first: date
    last: date
    zone: tzinfo

    @cached_property
    def dates(self) -> list[date]:
        return [self.first + timedelta(n) for n in range((self.last - self.first).days + 1)]

    @cached_property
    def midnights(self) -> Floats:
        """One more than there are days."""
        edges = [*self.dates, self.last + timedelta(1)]
        return np.array(
            [datetime(d.year, d.month, d.day, tzinfo=self.zone).timestamp() for d in edges]
        )

    @cached_property
    def months(self) -> dict[date, slice]:
        """By each month's first day, its places in `dates`."""
        starts = [n for n, each in enumerate(self.dates) if each.day == 1 or not n]
        ends = [*starts[1:], len(self.dates)]
        return {
            self.dates[n].replace(day=1): slice(n, end) for n, end in zip(starts, ends, strict=True)
        }


class MomentField(serializers.DateTimeField):
    """Read it inside `timezone.override`, so a time with no offset is by the source's clock."""

    def to_internal_value(self, value: Any) -> datetime:
        moment = super().to_internal_value(value)
        _check_years(moment)
        return moment


def _check_years(*dates: date | None) -> None:
    if not all(FIRST_YEAR <= each.year <= LAST_YEAR for each in dates if each):
        raise RefusedError(_("No frame can have been taken in that year."))


class PeriodSerializer(serializers.Serializer):
    since = serializers.DateField(required=False, help_text="The first day, by the source's clock.")
    until = serializers.DateField(
        required=False, help_text="The last day. By default that of the latest frame."
    )


def period_of(
    sources: list[Source], since: date | None = None, until: date | None = None
) -> Period:
    """Unless it is given: from the first frame to the latest, but twelve months at most."""
    zones = {each.timezone for each in sources}
    zone, now = ZoneInfo(zones.pop() if len(zones) == 1 else "UTC"), timezone.now()
    times = [
        timed(each).filter(time__lte=now + AHEAD).values_list("time", flat=True) for each in sources
    ]
    ends = [t.astimezone(zone).date() for some in times for t in (some.first(), some.last()) if t]
    for source, some in zip(sources, times, strict=True):
        if (start := some.first()) and _is_small_hours(source, start.astimezone(zone)):
            ends.append(start.astimezone(zone).date() - timedelta(1))
    ends = ends or [now.astimezone(zone).date()]
    _check_years(since, until)
    last = until or max(*ends, since or date.min)
    year_before = date(last.year - 1 + last.month // 12, last.month % 12 + 1, 1)
    first = since or min(max(min(ends), year_before), last)
    if not 0 <= (last - first).days <= 366 * MOST_YEARS:
        raise RefusedError(_("A period runs forward, for %(n)s years at most.") % {"n": MOST_YEARS})
    return Period(first, last, zone)


def _is_small_hours(source: Source, time: datetime) -> bool:
    """Such a frame belongs to the night of the day before."""
    if source.latitude is None or source.longitude is None or time.hour >= 12:
        return False
    return bool(
        sky.sun_elevation(np.array([time.timestamp()]), source.latitude, source.longitude)[0] < 0
    )


class Record:
    """A class is coded by its place in `classes`. The three codes after those are no classes."""

    def __init__(
        self, source: Source, period: Period, finder: ClassFinder, patience: float | None = None
    ) -> None:
        self.source, self.period, self.finder = source, period, finder
        self.start, end = period.midnights[0] - MARGIN, period.midnights[-1] + MARGIN
        self.length = int(end - self.start) // 60
        frames, self.days_behind = days.load(source, self.start, end, patience)
        self.classes = [each for each in finder.classes if not each.merged_into_id]
        self.unsure, self.unusable, self.gap = range(len(self.classes), len(self.classes) + 3)
        self.times: Floats = np.ascontiguousarray(frames["time"])
        self.lengths, self.gaps = spans(self.times)
        by = frames["by"]
        self.decided: Flags = (by == By.VERDICT) | (by == By.UNUSABLE)
        known = sorted((each.pk, self.classes.index(finder.final(each))) for each in finder.classes)
        ids, places = np.array(known).T
        sure = (by == By.VERDICT) | (
            (by == By.MODEL) & (frames["confidence"] >= round(source.sure_from * days.CERTAIN))
        )
        coded = places[np.searchsorted(ids, frames["label"]).clip(max=len(ids) - 1)]
        self.codes: Numbers = np.where(
            sure, coded, np.where(by == By.UNUSABLE, self.unusable, self.unsure)
        ).astype(np.uint8)

    def minute_of(self, times: Any) -> Numbers:
        """The first minute whose middle isn't before each time."""
        return np.asarray(np.ceil((times - self.start) / 60 - 0.5).astype(int).clip(0, self.length))

    @cached_property
    def _by_minute(self) -> tuple[Numbers, Flags]:
        """A minute belongs to the frame that stands for its middle."""
        ends = np.minimum(
            self.times + self.lengths,
            max(timezone.now().timestamp(), self.times.max(initial=0) + 60),
        )
        edges = np.column_stack([self.minute_of(self.times), self.minute_of(ends)]).ravel()
        repeats = np.diff(np.maximum.accumulate(np.concatenate([[0], edges, [self.length]])))
        codes, decided = np.full(len(repeats), self.gap, np.uint8), np.zeros(len(repeats), bool)
        codes[1::2], decided[1::2] = self.codes, self.decided
        return np.repeat(codes, repeats), np.repeat(decided, repeats)

    @property
    def minutes(self) -> Numbers:
        return self._by_minute[0]

    @property
    def decided_minutes(self) -> Flags:
        return self._by_minute[1]

    @cached_property
    def day_edges(self) -> Numbers:
        """In minutes."""
        return self.minute_of(self.period.midnights)

    @cached_property
    def minutes_by_day(self) -> Numbers:
        """A row for each day, and a column for each code. Time that is yet to come is no gap."""
        edges = np.minimum(self.day_edges, self.minute_of(timezone.now().timestamp() + 60))
        return self._count(self.minutes, edges)

    @cached_property
    def frames_by_day(self) -> Numbers:
        return self._count(self.codes, np.searchsorted(self.times, self.period.midnights))

    def _count(self, codes: Numbers, edges: Numbers) -> Numbers:
        return np.array(
            [np.bincount(codes[a:b], minlength=self.gap + 1) for a, b in pairwise(edges)]
        )

    def among(self, keys: Any) -> Flags:
        """For each code, whether it is one of these classes."""
        return np.array([*(each.key in keys for each in self.classes), False, False, False])

    @property
    def position(self) -> tuple[float, float] | None:
        north, east = self.source.latitude, self.source.longitude
        return None if north is None or east is None else (north, east)

    @cached_property
    def sun(self) -> Floats:
        """Its elevation in each minute."""
        return self._elevations(sky.sun_elevation)

    @cached_property
    def moon(self) -> Floats:
        return self._elevations(sky.moon_elevation)

    def _elevations(self, of: Any) -> Floats:
        assert self.position
        some = np.arange(0, self.length + SKY_STEP, SKY_STEP)
        return np.asarray(
            np.interp(
                np.arange(self.length), some, of(self.start + 60 * (some + 0.5), *self.position)
            )
        )


def sums(flags: Flags, edges: Numbers) -> Numbers:
    """How many are set between each edge and the next."""
    return np.array([np.count_nonzero(flags[a:b]) for a, b in pairwise(edges)])

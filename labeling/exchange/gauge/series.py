"""A stretch of the rain series, with the frames that lie in it."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from labeling.exchange.gauge.frames import Frame, judge, rows_of
from labeling.exchange.gauge.limits import Limits
from labeling.exchange.gauge.rates import HOUR, Rain
from labeling.models import Source

POINTS = 720
MOST_FRAMES = 720
WETTEST = 8


@dataclass(frozen=True)
class Series:
    start: datetime
    end: datetime
    # For each of POINTS equal steps: the mean rate in mm/h, or None where the log says nothing.
    rates: list[float | None]
    # An even sample, where there are more than MOST_FRAMES.
    frames: list[Frame]
    # The starts of the wettest stretches of this length, those with frames first.
    wettest: list[datetime]


def series_of(
    source: Source, rain: Rain, limits: Limits, start: datetime | None, hours: int
) -> Series:
    wettest, length = _wettest(source, rain, hours), timedelta(hours=hours)
    start = start or (
        wettest[0] if wettest else datetime.fromtimestamp(rain.first // HOUR * HOUR, UTC)
    )
    edges = start.timestamp() + np.linspace(0, hours * HOUR, POINTS + 1)
    frames = source.images.filter(
        project=source.project_id,
        captured_at__isnull=False,
        time__gte=start,
        time__lt=start + length,
    )
    rows = list(rows_of(frames.order_by("time", "pk")))
    rows = rows[:: -(-len(rows) // MOST_FRAMES) or 1]
    shown = [None if np.isnan(each) else round(float(each), 2) for each in rain.mean_rates(edges)]
    return Series(start, start + length, shown, judge(rows, rain, limits), wettest)


def _wettest(source: Source, rain: Rain, hours: int) -> list[datetime]:
    blocks, counts = np.unique(rain.tips // (hours * HOUR), return_counts=True)
    ranked = blocks[np.argsort(-counts, kind="stable")][: 10 * WETTEST] * hours * HOUR
    starts = [datetime.fromtimestamp(each, UTC) for each in ranked]
    timed = source.images.filter(project=source.project_id, captured_at__isnull=False)

    def is_empty(start: datetime) -> bool:
        return not timed.filter(time__gte=start, time__lt=start + timedelta(hours=hours)).exists()

    return sorted(starts, key=is_empty)[:WETTEST]

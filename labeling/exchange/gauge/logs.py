"""Reading a gauge's log into the rain that fell between each line and the one before."""

import io
import re
from dataclasses import dataclass
from datetime import UTC, timedelta, tzinfo

import numpy as np
from django.utils.translation import gettext as _
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from labeling.errors import RefusedError
from labeling.exchange.gauge import layout, meanings, stamps
from labeling.exchange.gauge.meanings import Floats
from labeling.exchange.label_files import damage_refused
from labeling.formats.sheets import read_sheets

# No line has more rain than the first, nor, beyond the second, a higher rate in mm/h than the
# third. Loggers write 99.9, 6999 and the like for a missing value.
MOST_MM, ALWAYS_POSSIBLE_MM, MOST_RATE = 600, 40, 500
# A total of this many units that falls for one line only has dropped out, and not been reset.
DROPOUT = 5
STOPS = re.compile("stopped|end of file", re.IGNORECASE)
# A line that comes this many times later than its neighbours do follows a gap.
GAP = 1.5


@dataclass(frozen=True)
class Log:
    # Seconds since 1970, in order, and the mm since the line before. NaN is unknown.
    times: Floats
    amounts: Floats
    # Each line is a tip of the bucket, so that silence means that there was none.
    events: bool
    # The least that the gauge can tell, in mm.
    bucket: float

    def to_bytes(self) -> bytes:
        np.savez_compressed(out := io.BytesIO(), **vars(self))
        return out.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Log:
        saved = np.load(io.BytesIO(content))
        return cls(saved["times"], saved["amounts"], bool(saved["events"]), float(saved["bucket"]))


@dataclass(frozen=True)
class Reading:
    """A log, and how it was read."""

    log: Log
    total: float
    columns: list[str]
    column: str
    reading: str
    unit: str
    zone: str
    unread: int


def read_log(
    content: bytes,
    *,
    zone: tzinfo = UTC,
    column: str = "",
    reading: str = "",
    unit: str = "",
    tip_mm: float | None = None,
    date_order: str = "",
) -> Reading:
    """`zone` counts where the file names none. The other options overrule what it seems to say."""
    with damage_refused():
        table = layout.joined_table(read_sheets(content, layout.CHINESE).values())
    if table is None or len(table.rows) < 2:
        raise RefusedError(_("No lines with a date and a time were found. Is this a gauge's log?"))
    place = meanings.rain_column(table, column)
    heading = "" if place is None else table.headings[place]
    name = "tips" if place is None else meanings.name_of(heading) + table.unit_in_cells(place)
    times, zone = _times(table, zone, date_order)
    rows = np.arange(len(times))[:: -1 if times[0] > times[-1] else 1]
    order = rows[np.argsort(times[rows], kind="stable")]
    times, values = (
        times[order],
        (np.ones(len(times)) if place is None else np.array(table.values(place)))[order],
    )
    reading = reading or meanings.reading_of(name, times, values)
    amounts = _increments(values) if reading == "total" else values
    events = reading != "rate" and _is_events(name, times, amounts)
    if not events:
        times, values = _each_time_once(times, values)
        amounts = _increments(values) if reading == "total" else values
    davis = bool(re.search(r"THW|Arc\.", " ".join([*table.preamble, *table.headings])))
    unit, scale = meanings.scale_of(name, amounts, unit, tip_mm, davis)
    amounts, steps = amounts * scale, np.diff(times, prepend=times[0])
    usual = _usual(steps)
    if reading == "rate":
        amounts[amounts > MOST_MM] = np.nan
        amounts *= np.minimum(steps, usual) / meanings.rate_seconds(name)
    amounts[
        amounts > np.clip(MOST_RATE * np.maximum(steps, usual) / 3600, ALWAYS_POSSIBLE_MM, MOST_MM)
    ] = np.nan
    total = round(float(np.nansum(amounts)), 3)
    bucket = tip_mm or float(np.clip(amounts[amounts > 0].min(initial=1), 0.1, 0.5))
    if events:
        amounts = np.nan_to_num(amounts)
        amounts[_after_stops(table, order, values if reading == "total" else None)] = np.nan
    else:
        amounts[steps > GAP * usual] = np.nan
    columns = [each for n, each in enumerate(table.headings) if n not in table.timing]
    log = Log(times, amounts, events, bucket)
    return Reading(log, total, columns, heading, reading, unit, str(zone), table.unread)


def _times(table: layout.Table, zone: tzinfo, order: str) -> tuple[Floats, tzinfo]:
    clock = stamps.clock_seconds(table.stamps, order)
    if not (clock % stamps.DAY).any() and len(np.unique(clock)) < len(clock) / 2:
        raise RefusedError(_("The log has dates, but no times of day that can be read."))
    heading = " ".join(table.headings[n] for n in table.timing if n < len(table.headings))
    zones = [stamp.zone for stamp in table.stamps]
    usual = zones[0] or stamps.clock_zone(heading, table.preamble, zone, clock[0])
    offsets = {each: (each or usual).utcoffset(None) or timedelta() for each in set(zones)}
    return clock - [offsets[each].total_seconds() for each in zones], usual


def _after_stops(
    table: layout.Table, order: NDArray[np.intp], totals: Floats | None
) -> NDArray[np.bool_]:
    """The lines before which an event logger was off: it said so, or its count began again."""
    notes = [table.cells(n) for n, each in enumerate(table.headings) if STOPS.search(each)]
    stopped = np.array(
        [any(map(str.strip, cells)) for cells in zip(*notes, strict=True)] or [False] * len(order)
    )[order]
    after = np.concatenate([[False], stopped[:-1]])
    if totals is not None:
        known = np.flatnonzero(~np.isnan(totals))
        for reset in np.flatnonzero(np.diff(totals[known]) < 0):
            after[known[reset] + 1 : known[reset + 1] + 1] = True
    return after


def _increments(totals: Floats) -> Floats:
    """A total starts again when it falls by half. Less than that is a weighing gauge's jitter."""
    known = np.flatnonzero(~np.isnan(totals))
    before, here, after = (totals[known][n : len(known) - 2 + n] for n in range(3))
    if len(known) > 2:
        known = np.delete(
            known, 1 + np.flatnonzero((here < before / 2) & (after >= before) & (before >= DROPOUT))
        )
    values = totals[known]
    resets = np.flatnonzero(values[1:] < values[:-1] / 2) + 1
    stretches = [np.maximum.accumulate(each) for each in np.split(values, resets)]
    rises = np.concatenate([np.diff(each, prepend=each[:1]) for each in stretches])
    # What it shows just after a reset has fallen since, unless it was reset to some other level.
    rises[resets] = np.where(values[resets] <= 2 * rises.max(initial=0), values[resets], np.nan)
    amounts = np.full(len(totals), np.nan)
    amounts[known] = rises.round(6)
    return amounts


def _is_events(heading: str, times: Floats, amounts: Floats) -> bool:
    known = ~np.isnan(amounts)
    if known.sum() < 2:
        return False
    # A logger also notes the count when it is started and when it is read out.
    dry = (amounts[known][1:-1] == 0).mean() if known.sum() > 2 else 0
    steps = np.diff(times[known])
    regular = (np.abs(steps - np.median(steps)) < 1).mean() > 0.5 or not (times[known] % 60).any()
    signs = [dry < 0.1, not regular, meanings.TIPS.search(heading)]
    return sum(map(bool, signs)) >= 2


def _each_time_once(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Downloads overlap. Where two lines for one time differ, neither can be trusted."""
    once, firsts = np.unique(times, return_index=True)
    low, high = np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)
    return once, np.where(low == high, low, np.nan)


def _usual(steps: Floats) -> Floats:
    """The logger's interval around each line. It may have been changed along the way."""
    near = sliding_window_view(
        np.pad(steps[1:] if len(steps) > 1 else steps, (4, 3), "symmetric"), 7
    )
    return np.asarray(np.median(near, axis=1))[: len(steps)]

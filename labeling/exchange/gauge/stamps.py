"""The times in a logger's table."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import cache

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from labeling.errors import RefusedError, UndecidedError
from labeling.ingest.sources import find_zone

ORDERS = ("dmy", "mdy", "ymd")
DAY = 86400
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = r"(\d{1,4})[-/. 年](\d\d?|[a-z]{3})[-/. 月](\d{4}|\d\d?)日?"
_CLOCK = r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m?\.?)?"
_OFFSET = r"([+-])(\d\d?):?(\d\d)?"
SPELT = re.compile(rf"{_DATE}(?:[\sT,]+{_CLOCK}\s*((?:z|utc|gmt)?(?:[+-][\d:]+)?))?", re.I | re.A)
COMPACT = re.compile(
    r"((?:19|20)\d\d)(\d\d)(\d\d)[\sT_]?(\d\d):?(\d\d):?(\d\d)?()(z?)", re.I | re.A
)
CLOCK = re.compile(rf"{_CLOCK}\s*(z|utc)?", re.I | re.A)
UNIX = re.compile(r"(1\d{9})(\.\d+|\d{3})?", re.A)
# Such as CEST, but not "local standard time".
ABBREVIATION = re.compile(r"\b(?!LST)[A-Z]{1,2}[SDE]T\b")
STATED_ZONE = re.compile(rf"(?<![a-z])(?:GMT|UTC)(?![a-z])(?:\s*{_OFFSET})?", re.I | re.A)


@dataclass(frozen=True, slots=True)
class Stamp:
    # The date's three parts, in the order in which they are written.
    day: tuple[str, str, str]
    # Since its midnight.
    seconds: float
    zone: tzinfo | None = None


def read_stamp(text: str) -> Stamp | None:
    text = text.strip()
    if not (match := SPELT.fullmatch(text) or COMPACT.fullmatch(text)):
        return (
            Stamp(("1970", "1", "1"), float(text if "." in text else text[:10]), UTC)
            if UNIX.fullmatch(text)
            else None
        )
    hour, minute, second, half, zone = match.groups("")[3:]
    hours = int(hour or 0) % 12 + 12 * (half in "pP") if half else int(hour or 0)
    seconds = 3600 * hours + 60 * int(minute or 0) + float(second.replace(",", ".") or 0)
    stated = stated_zone("UTC" + zone.upper().lstrip("ZUTCGM")) if zone else None
    return Stamp((match[1], match[2], match[3]), seconds, stated) if seconds <= DAY else None


@cache
def stated_zone(text: str) -> tzinfo | None:
    if not (match := STATED_ZONE.search(text)) or int(match[2] or 0) > 14:
        return None
    offset = timedelta(hours=int(match[2] or 0), minutes=int(match[3] or 0))
    return timezone(-offset if match[1] == "-" else offset)


def logger_zone(name: str) -> tzinfo:
    """A zone's name, or an offset such as +02:00 or UTC+2."""
    spelt = f"UTC{name}" if name.startswith(("+", "-")) else name
    return (STATED_ZONE.fullmatch(spelt) and stated_zone(spelt)) or find_zone(name)


def clock_zone(heading: str, preamble: list[str], given: tzinfo, seconds: float) -> tzinfo:
    """The offset that the file names or, since a logger has no daylight saving, winter's."""
    # A line with a time in it says when the file was made.
    lines = [heading, *(each for each in preamble if not re.search(r"\d:\d\d.*(GMT|UTC)", each))]
    if stated := next(filter(None, map(stated_zone, lines)), None):
        return stated
    year = datetime.fromtimestamp(seconds, UTC).year
    seasons = [datetime(year, month, 15, tzinfo=given) for month in (1, 7)]
    if (name := ABBREVIATION.search(heading)) and not isinstance(given, timezone):
        seasons = [each for each in seasons if each.tzname() == name[0]]
    if not seasons:
        message = _("The log's clock is in “%(name)s”. Give that as an offset, such as +02:00.")
        raise UndecidedError(message % {"name": name and name[0]}, "timezone")
    return timezone(min(each.utcoffset() or timedelta() for each in seasons))


def clock_seconds(stamps: Sequence[Stamp], order: str = "") -> NDArray[np.float64]:
    """Each as seconds since 1970, as if the clock kept UTC."""
    days = {stamp.day for stamp in stamps}
    within = np.array([stamp.seconds for stamp in stamps])
    readings = {}
    for each in (order,) if order else ORDERS:
        with suppress(ValueError):
            midnights = {day: _midnight(day, each) for day in days}
            readings[each] = within + [midnights[stamp.day] for stamp in stamps]
    if not readings:
        example = "/".join(stamps[0].day)
        raise RefusedError(
            _("Not all of the log's dates, such as %(date)s, are real ones in the same order.")
            % {"date": example}
        )
    return _likeliest(readings)


def _midnight(parts: tuple[str, str, str], order: str) -> float:
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    if len(year) not in (2, 4) or len(day) > 2:
        raise ValueError
    number = MONTHS.index(month.lower()) + 1 if month.isalpha() else int(month)
    century = 0 if len(year) == 4 else 1900 if int(year) >= 70 else 2000
    if not 1970 <= century + int(year) < 2100:
        raise ValueError
    return float((date(century + int(year), number, int(day)) - date(1970, 1, 1)).days * DAY)


def _likeliest(readings: dict[str, NDArray[np.float64]]) -> NDArray[np.float64]:
    """A log runs one way, and from one day into the next, not into the next month."""

    def flaws(order: str) -> tuple[int, bool]:
        steps = np.diff(readings[order])
        turns = min(int((steps < -DAY).sum()), int((steps > DAY).sum()))
        return turns, bool(np.abs(steps).max(initial=0) > 2 * DAY)

    least = min(map(flaws, readings))
    best = [order for order in readings if flaws(order) == least]
    # Few loggers put a short year first.
    best = [order for order in best if order != "ymd"] or best
    if all(np.array_equal(readings[best[0]], readings[order]) for order in best):
        return readings[best[0]]
    message = _("The log's dates can be read with the day first or the month first. Say which.")
    raise UndecidedError(message, "date_order", best)

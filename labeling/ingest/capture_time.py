"""When a picture was taken, from its own header or its path."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

from labeling.ingest import time_patterns

_DATE = r"(?P<year>(?:19|20)\d\d)[-_.:]?(?P<month>\d\d)[-_.:]?(?P<day>\d\d)"
_CLOCK = r"(?P<hour>\d\d)[-_.:h]?(?P<minute>\d\d)(?:[-_.:m]?(?P<second>\d\d))?"
_FRACTION = r"(?(second)(?:[-_.]?(?P<fraction>\d{6}|\d{3})(?!\d))?)"
_HALF = r"(?:[-_ \u202f]?(?P<half>[AaPp])[Mm](?![A-Za-z]))?"
_ZONE = (
    r"(?:(?P<utc>Z|_?UTC)(?:(?P<utc_sign>[pm+-])(?P<utc_hours>\d\d?))?(?![A-Za-z])"
    # After any other clock than ISO's, "-0001" is a frame's number.
    r"|(?P<sign>\+|(?(iso)-|(?!)))(?P<hours>[01]\d)[-_:]?(?P<minutes>00|30|45))?"
)
STAMP = re.compile(rf"(?<!\d){_DATE}(?:(?P<iso>T)|[-_. ]?){_CLOCK}{_FRACTION}{_HALF}{_ZONE}(?!\d)")
# In IMG_20240115_0012, the last part is as likely a counter as a time of day.
NUMBERED = re.compile(rf"{_DATE}[-_. ]\d{{4}}")
# Dahua cameras spread the time over folders: 2024-01-15/001/jpg/21/30/05[R][0@0][0].jpg
DAHUA = re.compile(rf"{_DATE}/\d+/jpg/(?P<hour>\d\d)/(?P<minute>\d\d)/(?P<second>\d\d)\[")
# The day as folders, and a name that spells out the time: 2024/01/15/21-30-05.jpg
BY_DAY = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)[-_/]?(?P<month>\d\d)[-_/]?(?P<day>\d\d)(?:\.\w+)?/(?:[^/]*/)*"
    rf"(?P<hour>\d\d)[-_.:h](?P<minute>\d\d)[-_.:m](?P<second>\d\d)(?!\d){_HALF}[^/]*$"
)
# ARM, NEXRAD, CINRAD and the Australian Bureau of Meteorology name their files in UTC.
NAMED_IN_UTC = re.compile(r"[a-z]{3}tsi[a-z]+[A-Z]\d+\.|[KPT][A-Z]{3}\d{8}_\d{6}|Z_RADR_|IDR\d")
# What a camera stamps when its clock was never set.
UNSET_DAY = date(2000, 1, 1)
HOUR = timedelta(hours=1)
FIRST_YEAR, LAST_YEAR = 1971, 2099


@dataclass(frozen=True)
class Clock:
    """How to read a source's times. All that it gives are in UTC."""

    zone: tzinfo = UTC
    pattern: str = ""
    # Roughly when it was, which tells apart the two hours that share a name each autumn.
    near: datetime | None = None

    def of_picture(self, path: str, stamp: str = "") -> datetime | None:
        """The source's pattern comes first, then a time that names its zone, then the header's."""
        # Where a name holds two times, as ARM's do, the last is the frame's.
        stamps = [*_stamps(stamp)[-1:], *_in_path(path)[-1:]]
        best = next((each for each in stamps if each.tzinfo), stamps[0] if stamps else None)
        return self.by_pattern(path) or self._in_utc(best)

    def of_clip(self, path: str, stamp: str) -> datetime | None:
        """A recorder names a clip for its start, and may stamp it when it is copied out."""
        stamps = [*_in_path(path), *_stamps(stamp)]
        return self.by_pattern(path) or self._in_utc(stamps[0] if stamps else None)

    def by_pattern(self, path: str) -> datetime | None:
        stamp = time_patterns.find(self.pattern, path) if self.pattern else None
        return self._in_utc(stamp) if stamp and _was_set(stamp) else None

    def _in_utc(self, stamp: datetime | None) -> datetime | None:
        if stamp is None:
            return None
        first, second = (
            stamp.replace(tzinfo=stamp.tzinfo or self.zone, fold=n).astimezone(UTC) for n in (0, 1)
        )
        return (
            second
            if self.near and abs(second - self.near) < min(abs(first - self.near), HOUR)
            else first
        )


def _in_path(path: str) -> list[datetime]:
    path = path.replace("\\", "/")
    name = path.rpartition("/")[2]
    if stamps := _stamps(name):
        in_utc = NAMED_IN_UTC.match(name)
        return [each.replace(tzinfo=each.tzinfo or UTC) if in_utc else each for each in stamps]
    match = DAHUA.search(path) or BY_DAY.search(path)
    return [stamp] if match and (stamp := _to_datetime(match)) else []


def _stamps(text: str) -> list[datetime]:
    matches = (match for match in STAMP.finditer(text) if not NUMBERED.fullmatch(match[0]))
    return [stamp for match in matches if (stamp := _to_datetime(match))]


def _was_set(stamp: datetime) -> bool:
    return FIRST_YEAR <= stamp.year <= LAST_YEAR and stamp.date() != UNSET_DAY


def _to_datetime(match: re.Match[str]) -> datetime | None:
    found = {name: text for name, text in match.groupdict().items() if text}
    year, month, day, hour, minute, second = (
        int(found.get(name, 0)) for name in ("year", "month", "day", "hour", "minute", "second")
    )
    if "half" in found and hour <= 12:
        hour = hour % 12 + 12 * (found["half"] in "Pp")
    microsecond = int(found.get("fraction", "").ljust(6, "0"))
    try:
        stamp = datetime(year, month, day, hour, minute, second, microsecond, _stated_zone(found))
    except ValueError:
        return None
    return stamp if _was_set(stamp) else None


def _stated_zone(found: dict[str, str]) -> tzinfo | None:
    if "utc" not in found and "sign" not in found:
        return None
    hours = int(found.get("utc_hours") or found.get("hours") or 0)
    offset = timedelta(hours=hours, minutes=int(found.get("minutes", 0)))
    behind = (found.get("utc_sign") or found.get("sign")) in ("m", "-")
    return timezone(-offset if behind else offset)

"""Times in paths that only the source's own pattern can read, such as %d%m%y_%H%M%S."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

from django.utils.translation import gettext as _

from labeling.errors import RefusedError

# What each of `strptime`'s codes takes. %s is seconds since 1970, and * anything within one name.
CODES = {
    **dict.fromkeys(("%y", "%m", "%d", "%H", "%I", "%M", "%S"), r"\d\d"),
    "%Y": r"\d{4}",
    "%j": r"\d{3}",
    "%f": r"\d{1,6}",
    "%s": r"\d{10}",
    "%b": "[A-Za-z]{3}",
    "%p": "[AaPp][Mm]",
    "%z": r"Z|[+-]\d\d:?\d\d",
}
# A pattern needs one code of each of these.
NEEDED = ("Yy", "mbj", "dj", "HI")
# Each one multiplies the ways in which a path may be tried.
MAX_WILDCARDS = 2
_PART = re.compile(r"(%.?|\*)")


def check(pattern: str) -> None:
    codes = _codes(pattern)
    letters = {code[1:] for code in codes}
    whole = codes == ["%s"] or all(letters & set(choice) for choice in NEEDED)
    known = set(codes) <= CODES.keys() and len(codes) == len(letters)
    if not (whole and known and pattern.count("*") <= MAX_WILDCARDS):
        message = _(
            "A time pattern names the year, the day and the hour once each, as in %(example)s. "
            "It may use %(codes)s, and up to two * for any text."
        )
        raise RefusedError(message % {"example": "%d%m%y_%H%M%S", "codes": " ".join(CODES)})


def find(pattern: str, path: str) -> datetime | None:
    """The last time in the path that fits. It has no zone unless the pattern reads one."""
    codes = _codes(pattern)
    for match in reversed(list(_compiled(pattern).finditer(path.replace("\\", "/")))):
        with suppress(ValueError):
            if codes == ["%s"]:
                return datetime.fromtimestamp(int(match[1]), UTC)
            return datetime.strptime(" ".join(match.groups()), " ".join(codes))  # noqa: DTZ007
    return None


def _codes(pattern: str) -> list[str]:
    return [part for part in _PART.findall(pattern) if part != "*"]


@lru_cache(maxsize=64)
def _compiled(pattern: str) -> re.Pattern[str]:
    parts = (
        f"({CODES[part]})" if part in CODES else "[^/]*?" if part == "*" else re.escape(part)
        for part in _PART.split(pattern)
    )
    # Digits in front would shift every field. Those behind are milliseconds or a counter.
    return re.compile(r"(?:(?<!\d)|(?!\d))" + "".join(parts))

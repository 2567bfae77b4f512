"""Which of a log's columns is the rain, and what its numbers mean. Where in doubt, it asks."""

import math
import re

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from labeling.errors import RefusedError, UndecidedError
from labeling.exchange.columns import plain
from labeling.exchange.gauge.layout import Table
from labeling.exchange.gauge.stamps import DAY

Floats = NDArray[np.float64]
# What a line's number is: the rain since the last line, a running total, or a rate an hour.
READINGS = ("amount", "total", "rate")
MILLIMETRES = {"mm": 1.0, "cm": 10.0, "in": 25.4}
UNITS = (*MILLIMETRES, "tips")


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


RAIN = _words(
    r"(?<![a-z])(rain|precip|prcp|ppt|rr|tip|event|pulse|regen|niederschlag|pluie|lluvia|chuva)|[雨降]"
)
BARE = _words(r"(mm|in|inch(es)?|amount|value|total|counts?|depth|rate|intensity)(mmh?r?)?|\d+")
NO_AMOUNT = _words(r"durat|type|code|flag|stat|qual|prob|\((s|sec|min)\)|时长|类型")
# Sums over the last so many hours, which are neither amounts nor running totals.
ROLLING = _words(r"hourly|last|past|\d\s*h(r|ours?)?(?![a-z-])")
RATE = _words(r"rate|intens|/\s*(h|min|s)|_h(ou)?r?$|per.?h|mmh|hr?\s*\^?[-⁻]|强")
# Those that are reset least often come first.
TOTALS = [
    _words(each)
    for each in ("cum|running|total|累", "year|season", "month", "week", "daily|day", "event|count")
]
ROW_NUMBER = _words(r"|record.*|id|no|n|row|line|index")
TIPS = _words(r"tip|event|count|pulse")
UNIT_WORDS = {
    "mm": _words(r"(?<![a-z])mm|millimet|毫米"),
    "cm": _words(r"(?<![a-z])cm(?![a-z])"),
    "in": _words(r'inch|"|(?<![a-z])in(?![a-z])(?! (?!tot|avg|smp)\w)'),
    "tips": TIPS,
}
# As in "Rain (0.1 mm)".
STEP = _words(r"(0[.,]\d+)\s*(?:mm|cm|in)")
# Steadier rain than this never falls for so long.
STEADY_SECONDS = 6 * 3600


def name_of(heading: str) -> str:
    """HOBO repeats the series' name, which may be "rain", in the headings of its other columns."""
    return re.sub(r"\(LGR.*", "", heading)


def _is_total(name: str) -> bool:
    return any(each.search(name) for each in TOTALS)


def rain_column(table: Table, asked: str) -> int | None:
    """None where the table has only times, one for each tip of the bucket."""
    headings = table.headings
    names = {n: name_of(each) for n, each in enumerate(headings) if n not in table.timing}
    others = list(names)
    if asked:
        fitting = [n for n in others if plain(asked) in (plain(headings[n]), plain(names[n]))]
    else:
        others = [n for n in others if not ROW_NUMBER.fullmatch(plain(names[n]))]
        others = [n for n in others if not all(map(math.isnan, table.values(n)))]
        if not others and not any(map(RAIN.search, names.values())):
            return None
        fitting = [n for n in others if RAIN.search(names[n])]
        fitting = fitting or [n for n in others if BARE.fullmatch(plain(names[n]))]
        fitting = [
            n for n in fitting if not (NO_AMOUNT.search(names[n]) or ROLLING.search(names[n]))
        ]
        sums = [n for n in fitting if not RATE.search(names[n])]
        kinds = ([n for n in sums if each.search(names[n])] for each in TOTALS)
        fitting = [n for n in sums if not _is_total(names[n])] or next(filter(None, kinds), fitting)
    if len(fitting) == 1:
        return fitting[0]
    if not (choices := [headings[n] for n in fitting or others]):
        raise RefusedError(_("The log's rain column has no numbers."))
    message = _("It isn't clear which column holds the rain. Choose one of: %(names)s.")
    raise UndecidedError(message % {"names": "; ".join(choices)}, "column", choices)


def reading_of(name: str, times: Floats, values: Floats) -> str:
    if RATE.search(name):
        return "rate"
    times, known = times[~np.isnan(values)], values[~np.isnan(values)]
    falls, levels = np.diff(known) < -0.02 * known[:-1], len(np.unique(known[known > 0]))
    named = _is_total(name)
    # Rain comes and goes, but a total falls only when it is reset. Campbell's _Tot is an amount.
    resets = 1 if named and levels > 1 else 0
    if falls.sum() > max(0.1 * (known > 0).sum(), resets) or re.search(r"_Tot\b", name):
        return "amount"
    if levels >= 8 or (named and (levels > 1 or not falls.any()) and (known != 1).any()):
        return "total"
    at_midnight = (
        (times[1:][falls] % DAY <= np.median(np.diff(times))).all() if falls.any() else True
    )
    unending = (
        levels
        and known[-1]
        and not TIPS.search(name)
        and times[-1] - times[known > 0][0] > STEADY_SECONDS
    )
    if (levels <= 1 and (falls.any() or not unending)) or (not known[-1] and not at_midnight):
        return "amount"
    message = _("The log's numbers could be each line's own rain, or a running total. Say which.")
    raise UndecidedError(message, "reading", READINGS[:2])


def rate_seconds(name: str) -> int:
    """The time that a rate is for."""
    return 60 if re.search(r"/\s*min", name) else 1 if re.search(r"/\s*s", name) else 3600


def scale_of(
    name: str, amounts: Floats, unit: str, tip_mm: float | None, davis: bool
) -> tuple[str, float]:
    """The unit, unless one is given, and the mm that a 1 stands for."""
    wet = amounts[amounts > 0]
    whole = bool(len(wet)) and not (wet % 1).any()
    step = (
        float(match[1].replace(",", "."))
        if whole and not unit and (match := STEP.search(name))
        else 1
    )
    unit = unit or next((unit for unit, words in UNIT_WORDS.items() if words.search(name)), "")
    # A bucket tips at 0.01 in, or at 0.1 to 0.5 mm.
    fine = wet.min(initial=1) < 0.05
    if not unit and (davis or not (fine or whole) or (whole and tip_mm)):
        unit = "in" if fine else "tips" if whole and tip_mm else "mm"
    if not unit:
        message = _("The log doesn't say whether its rain is in mm, inches or tips.")
        raise UndecidedError(message, "unit", ("mm", "in", "tips"))
    if unit == "tips" and not tip_mm:
        raise UndecidedError(
            _("The log counts tips, and doesn't say how many mm a tip is."), "tip_mm"
        )
    return unit, step * MILLIMETRES.get(unit, tip_mm or 1)

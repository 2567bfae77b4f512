"""Stations' charts, as SVG that stands on its own: the page and the download are the same."""

from collections import defaultdict
from datetime import date, datetime
from html import escape
from itertools import pairwise

import numpy as np
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from labeling.sanitizing import sanitize_xml
from labeling.stations.comparison import Comparison
from labeling.stations.record import Numbers, Record, sums

CHARTS = ("calendar", "timeline")
WIDTH, LEFT, RIGHT = 1000, 84, 8
PLOT = WIDTH - LEFT - RIGHT
UNSURE_COLOUR, UNUSABLE_COLOUR, RULE_COLOUR = "#b8b8b8", "#5a4636", "#8884"
# A day's row is drawn at this many minutes a step.
STEP = 2
DOT = 'fill="#000" stroke="#fff" pointer-events="none"'


class Drawing:
    def __init__(self, record: Record, title: str) -> None:
        self._title, self._parts = title, list[str]()
        self._shapes: dict[str, list[str]] = defaultdict(list)
        self._keys = [(each.colour, each.title) for each in record.classes]
        self._keys += [(UNSURE_COLOUR, _("Unsure")), (UNUSABLE_COLOUR, _("Unusable"))]

    def box(self, code: int, x: float, y: float, width: float, height: float) -> None:
        """A gap isn't drawn."""
        if code < len(self._keys) and width and height:
            self._shapes[self._keys[code][0]].append(
                f"M{x:.1f} {y:.1f}h{width:.2f}v{height:.1f}h-{width:.2f}z"
            )

    def text(self, x: float, y: float, words: object, anchor: str = "middle") -> None:
        place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
        self._parts.append(f'<text {place} fill="currentColor">{escape(str(words))}</text>')

    def frame(
        self, x: float, y: float, width: float, height: float, link: str = "", name: object = ""
    ) -> None:
        place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height}"'
        shape = f'<rect {place} fill="transparent" stroke="{RULE_COLOUR}"/>'
        self._parts.append(
            f'<a href="{escape(link)}" tabindex="-1"><title>{name}</title>{shape}</a>'
            if link
            else shape
        )

    def dot(self, x: float, y: float) -> None:
        self._parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5" {DOT}/>')

    def stack(self, minutes: Numbers, x: float, y: float, width: float, height: float) -> None:
        """A bar, from left to right."""
        for code, share in enumerate((minutes / max(float(minutes.sum()), 1)).tolist()):
            self.box(code, x, y, width * share, height)
            x += width * share

    def finish(self, height: float, note: str) -> SafeString:
        x, y, legend = float(LEFT), height + 20, []
        for colour, name in self._keys:
            length = 28 + sum(7.5 if letter.isascii() else 13 for letter in name)
            x, y = (LEFT, y + 18) if x + length > WIDTH else (x, y)
            legend.append(f'<path d="M{x:.0f} {y + 1:.0f}h11v-11h-11z" fill="{escape(colour)}"/>')
            self.text(x + 15, y, name, "start")
            x += length
        self.text(LEFT, y + 20, note, "start")
        shapes = (
            f'<path fill="{escape(colour)}" d="{"".join(each)}"/>'
            for colour, each in self._shapes.items()
        )
        svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + 28:.0f}" '
            f'font-family="sans-serif" font-size="12" role="group">'
            f"<title>{escape(self._title)}</title>"
            f"{''.join([*shapes, *legend, *self._parts])}</svg>"
        )
        return mark_safe(sanitize_xml(svg))


def as_file(chart: str) -> str:
    """On white, since a viewer's own ground may be dark."""
    return chart.replace("</title>", '</title><rect width="100%" height="100%" fill="#fff"/>', 1)


def calendar(record: Record, link: str = "") -> SafeString:
    """A row for each month, and in it a cell for each day. `link` lacks only the date."""
    drawing, period = Drawing(record, f"{record.source.name}: {_('Calendar')}"), record.period
    cell, row = PLOT / 31, 28
    decided = sums(record.decided_minutes, record.day_edges)
    lengths = np.diff(record.day_edges)
    for number in range(1, 32):
        drawing.text(LEFT + (number - 0.5) * cell, 12, number)
    for line, (month, days) in enumerate(period.months.items()):
        top = 18 + line * row
        drawing.text(LEFT - 8, top + 17, f"{month:%Y-%m}", "end")
        for place in range(days.start, days.stop):
            day = period.dates[place]
            x, y = LEFT + (day.day - 1) * cell + 1, top + row - 3.0
            for code, share in enumerate(
                (record.minutes_by_day[place] / max(lengths[place], 1)).tolist()
            ):
                y -= share * (row - 3)
                drawing.box(code, x, y, cell - 2, share * (row - 3))
            drawing.frame(x, top, cell - 2, row - 3, link and f"{link}{day}", day)
            if decided[place]:
                drawing.dot(x + cell - 7, top + 5)
    note = _(
        "Each day is filled by its hours in each class. Empty is a gap. A dot marks people’s "
        "verdicts."
    )
    return drawing.finish(18 + len(period.months) * row, note)


def timeline(record: Record, first: date, last: date, link: str = "") -> SafeString:
    """A row for each day, by the source's clock."""
    drawing, period = Drawing(record, f"{record.source.name}: {_('Timeline')}"), record.period
    places = [n for n, each in enumerate(period.dates) if first <= each <= last]
    row, step = (44, 1) if len(places) == 1 else (16, STEP)
    longest = int(max((np.diff(record.day_edges)[n] for n in places), default=0)) or 1440
    scale = PLOT / longest
    usual = min(
        places, key=lambda n: abs(record.day_edges[n + 1] - record.day_edges[n] - 1440), default=0
    )
    for hour in range(25):
        clock = datetime.fromtimestamp(period.midnights[usual] + 3600 * hour, period.zone)
        if not clock.hour % 3 and 60 * hour * scale < PLOT - 1:
            drawing.text(LEFT + 60 * hour * scale, 12, f"{clock:%H:%M}")
    for line, place in enumerate(places):
        (start, end), top, day = (
            record.day_edges[place : place + 2],
            18 + line * row,
            period.dates[place],
        )
        # Both are in one number, so that a run ends where either changes.
        marks = (
            2 * record.minutes[start:end:step].astype(int) + record.decided_minutes[start:end:step]
        )
        runs = np.flatnonzero(np.diff(marks, prepend=-1, append=-1)).tolist()
        for begin, stop in pairwise(runs):
            code, decided = divmod(int(marks[begin]), 2)
            height = (row - 3) * (1 if decided else 0.55)
            drawing.box(
                code,
                LEFT + begin * step * scale,
                top + row - 3 - height,
                (stop - begin) * step * scale,
                height,
            )
        drawing.text(LEFT - 8, top + row / 2 + 3, day, "end")
        drawing.frame(LEFT, top, (end - start) * scale, row - 3, link and f"{link}{day}", day)
    note = _(
        "Full height is people’s verdict, and half height the model’s. Empty is a gap. Times are "
        "in %(zone)s."
    )
    return drawing.finish(18 + len(places) * row, note % {"zone": period.zone})


def side_by_side(comparison: Comparison) -> SafeString:
    drawing, row = Drawing(comparison.records[0], _("Side by side")), 42
    for line, (record, minutes) in enumerate(
        zip(comparison.records, comparison.minutes, strict=True)
    ):
        drawing.text(LEFT, line * row + 13, record.source.name, "start")
        drawing.stack(minutes, LEFT, line * row + 18, PLOT, 20)
        drawing.frame(LEFT, line * row + 18, PLOT, 20)
    period = comparison.records[0].period
    note = _("Shares of the %(hours)s hours from %(first)s to %(last)s that all of them observed.")
    values = {
        "hours": f"{comparison.minutes[0].sum() / 60:,.1f}",
        "first": period.first,
        "last": period.last,
    }
    return drawing.finish(len(comparison.records) * row, note % values)

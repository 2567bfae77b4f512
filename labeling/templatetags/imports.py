"""What the pages about imports draw: tallies, the notice of a lost share, and the rain chart."""

import math
from datetime import datetime
from typing import Any

from django import template
from django.template.defaultfilters import filesizeformat

from labeling import files
from labeling.exchange.gauge.series import POINTS, Series
from labeling.imports.shares import out_of_reach
from labeling.ingest.arrivals import Status
from labeling.models import Import, Project

register = template.Library()

# The plot's edges in the picture, whose size is in `imports/rain.html`.
LEFT, WIDTH, BOTTOM, HEIGHT = 44, 900, 170, 160
# Light rain is as easy to see as heavy on a scale of square roots.
MARKS = (1, 2.5, 10, 25, 50, 100, 200, 400)
TICKS = 6
THUMBNAILS = 12


@register.filter
def tally(item: Import) -> list[tuple[Status, int]]:
    return [(each, item.tally[each]) for each in Status if each in item.tally]


@register.filter
def room(size: int | None) -> str:
    return "∞" if size is None else filesizeformat(size)


@register.filter
def as_time(text: str) -> datetime:
    return datetime.fromisoformat(text)


@register.inclusion_tag("labeling/imports/shares.html")
def shares_notice(project: Project) -> dict[str, Any]:
    return {"names": out_of_reach(project)}


@register.inclusion_tag("labeling/imports/rain.html")
def rain_chart(series: Series, project: Project) -> dict[str, Any]:
    length = series.end - series.start
    most = max(10, *(each or 0 for each in series.rates)) * 1.05

    def across(time: datetime) -> str:
        return f"{LEFT + WIDTH * ((time - series.start) / length):.1f}"

    def up(rate: float) -> str:
        return f"{BOTTOM - HEIGHT * math.sqrt(rate / most):.1f}"

    step = WIDTH / POINTS
    outline = "".join(f"V{up(rate or 0)}h{step}" for rate in series.rates)
    gaps = "".join(
        f"M{LEFT + n * step},{BOTTOM}v-{HEIGHT}h{step}v{HEIGHT}z"
        for n, rate in enumerate(series.rates)
        if rate is None
    )
    ticks = [series.start + length * n / TICKS for n in range(TICKS + 1)]
    sample = series.frames[:: math.ceil(len(series.frames) / THUMBNAILS) or 1]
    return {
        "project": project,
        "rain": f"M{LEFT},{BOTTOM}{outline}V{BOTTOM}z",
        "gaps": gaps,
        "marks": [(up(rate), f"{rate:g}") for rate in (0, *MARKS) if rate < most],
        "ticks": [(across(time), time) for time in ticks],
        "frames": [(across(each.time), each) for each in series.frames],
        "labels": sorted(
            {each.label for each in series.frames if each.label}, key=lambda e: e.position
        ),
        "sample": [
            (each, files.url(project, each.id, each.sha256, files.Rendition.THUMBNAIL))
            for each in sample
        ],
    }

"""A rain camera's hours beside those of the gauge whose logs were applied to it."""

from itertools import pairwise

import numpy as np
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from labeling.exchange.gauge.limits import Limits
from labeling.imports.rain import rain_of
from labeling.models import Import, Source
from labeling.stations.record import Record, sums
from labeling.stations.tables import Column, hours


def logs_of(source: Source) -> QuerySet[Import]:
    return source.imports.filter(kind=Import.Kind.GAUGE, state=Import.State.DONE).order_by("pk")


def beside(record: Record) -> list[Column]:
    """Where logs overlap, the later one counts."""
    rates, fallen = np.full((2, record.length), np.nan)
    for item in logs_of(record.source):
        rain = rain_of(item)
        first, last = record.minute_of(np.array([rain.first, rain.last]))
        edges = record.start + 60.0 * np.arange(first, last + 1)
        found = rain.mean_rates(edges)
        known = ~np.isnan(found)
        rates[first:last][known], fallen[first:last][known] = (
            found[known],
            rain.amounts(edges)[known],
        )
    steps, edges = Limits(record.finder).steps, record.day_edges
    place = np.searchsorted([start for start, _label in steps], rates, side="right") - 1
    both = ~np.isnan(rates) & (record.minutes < record.unsure)
    columns = []
    for label in dict.fromkeys(label for _start, label in steps):
        seen = record.among({label.key})[record.minutes]
        gauged = np.isin(place, [n for n, step in enumerate(steps) if step[1] == label])
        columns += [
            hours(
                f"camera_hours_{label.key}",
                _("%(name)s: camera") % {"name": label.title},
                sums(both & seen, edges),
            ),
            hours(
                f"gauge_hours_{label.key}",
                _("%(name)s: gauge") % {"name": label.title},
                sums(both & gauged, edges),
            ),
        ]
    days = (fallen[a:b] for a, b in pairwise(edges))
    totals = [None if np.isnan(each).all() else float(np.nansum(each)) for each in days]
    return [*columns, Column("gauge_mm", _("Gauge, mm"), "amount", totals)]

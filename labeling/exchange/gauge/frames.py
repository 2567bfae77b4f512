"""What the gauge says of a source's frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from labeling.exchange.gauge.limits import Limits
from labeling.exchange.gauge.rates import Rain, Weather
from labeling.models import Image, LabelClass


@dataclass(frozen=True, slots=True)
class Frame:
    id: int
    path: str
    sha256: str
    time: datetime
    weather: Weather
    # In mm/h.
    rate: float
    label: LabelClass | None

    @property
    def reason(self) -> str:
        if self.label:
            return f"{self.label.title} ({self.rate:.1f} mm/h)"
        if self.weather == Weather.RAIN:
            return _("%(rate).1f mm/h is too near a class boundary.") % {"rate": self.rate}
        return {
            Weather.DRY: _("It was dry, and no class starts at 0 mm/h."),
            Weather.OUTSIDE: _("The log doesn't cover its time."),
            Weather.GAP: _("It lies in or near a gap in the log."),
            Weather.COARSE: _("The log's lines are too far apart to give a rate."),
            Weather.EDGE: _("Rain was starting, stopping or pausing around then."),
        }[self.weather]


def rows_of(images: QuerySet[Image]) -> QuerySet:
    return images.values_list("pk", "path", "sha256", "captured_at")


def judge(
    rows: Sequence[tuple[int, str, str, datetime]], rain: Rain, limits: Limits
) -> list[Frame]:
    rates = rain.at(np.array([row[3].timestamp() for row in rows]))
    found = zip(rows, rates.weather, rates.rate, limits.classes(rates), strict=True)
    return [
        Frame(*row, Weather(weather), float(rate), label) for row, weather, rate, label in found
    ]

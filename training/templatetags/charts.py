"""Line charts, drawn on the server as SVG, so that a page needs no script to follow a run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django import template
from django.utils.translation import gettext as _

from training.judging.reports import Bin

register = template.Library()

# The plot's edges in the picture, whose size is in `chart.html`.
ACROSS, UP = (44, 384), (196, 10)
MOST_TICKS = 5
MOST_DOTS = 30


@dataclass(frozen=True)
class Axis:
    """From 0 up to a round number."""

    edges: tuple[int, int]
    step: float
    ticks: int
    form: str

    @classmethod
    def up_to(cls, most: float, edges: tuple[int, int], form: str, least: float = 1e-6) -> "Axis":
        rough = max(most / MOST_TICKS, least)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough * 0.999)
        return cls(edges, step, max(math.ceil(most / step - 1e-9), 1), form)

    def place(self, value: float) -> str:
        start, end = self.edges
        return f"{start + (end - start) * value / (self.step * self.ticks):.1f}"

    @property
    def marks(self) -> list[tuple[str, str]]:
        values = [self.step * number for number in range(self.ticks + 1)]
        return [(self.place(value), format(value, self.form)) for value in values]


@dataclass(frozen=True)
class Line:
    kind: str
    name: str
    points: list[tuple[str, str]]

    @property
    def dotted(self) -> bool:
        return len(self.points) <= MOST_DOTS and self.kind != "ideal"


def _placed(points: Sequence[tuple[float, float]], x: Axis, y: Axis) -> list[tuple[str, str]]:
    return [(x.place(across), y.place(up)) for across, up in points]


@register.inclusion_tag("training/chart.html")
def curve_chart(curve: list[dict[str, float]], figure: str, title: str) -> dict[str, Any]:
    """`figure` is "loss" or "accuracy"."""
    own, aside = ([(p["epoch"], p[f"{of}{figure}"]) for p in curve] for of in ("", "validation_"))
    x = Axis.up_to(len(curve), ACROSS, "g", least=1)
    highest = max(value for _epoch, value in own + aside)
    y = Axis.up_to(1, UP, ".0%") if figure == "accuracy" else Axis.up_to(highest, UP, "g")
    lines = [
        Line("first", _("Training"), _placed(own, x, y)),
        Line("second", _("Validation"), _placed(aside, x, y)),
    ]
    return {"title": title, "across": _("Epoch"), "x": x, "y": y, "lines": lines}


@register.inclusion_tag("training/chart.html")
def reliability_chart(bins: list[Bin]) -> dict[str, Any]:
    x, y = (Axis.up_to(1, edges, ".0%") for edges in (ACROSS, UP))
    found = [(each.confidence, each.accuracy.value) for each in bins]
    return {
        "title": _("How often it is right"),
        "across": _("Its confidence"),
        "x": x,
        "y": y,
        "lines": [
            Line("ideal", _("Perfect calibration"), _placed([(0, 0), (1, 1)], x, y)),
            Line("first", _("This model"), _placed(found, x, y)),
        ],
        "spans": [
            (x.place(each.confidence), y.place(each.accuracy.low), y.place(each.accuracy.high))
            for each in bins
        ],
    }


@register.inclusion_tag("training/chart.html")
def learning_chart(points: list[dict[str, float]]) -> dict[str, Any]:
    x, y = Axis.up_to(points[-1]["labels"], ACROSS, ",.0f", least=1), Axis.up_to(1, UP, ".0%")
    found = [(each["labels"], each["value"]) for each in points]
    return {
        "title": _("Learning curve"),
        "across": _("Training labels"),
        "x": x,
        "y": y,
        "lines": [Line("first", _("Accuracy"), _placed(found, x, y))],
        "spans": [(x.place(p["labels"]), y.place(p["low"]), y.place(p["high"])) for p in points],
    }


@register.filter
def in_points(share: float) -> str:
    return f"{share * 100:+.1f}"

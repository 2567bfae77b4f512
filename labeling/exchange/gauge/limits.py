"""The rain rates at which a project's classes start."""

from collections.abc import Mapping

import numpy as np
from django.db import transaction
from django.utils.translation import gettext as _

from labeling.classes import ClassFinder
from labeling.errors import RefusedError, UndecidedError
from labeling.exchange.gauge.rates import Rates, Weather
from labeling.models import LabelClass, Project


class Limits:
    def __init__(self, finder: ClassFinder, given: Mapping[str, float] | None = None) -> None:
        """The project's own, unless others are `given` by the classes' names."""
        self.starts = {finder.find(name): start for name, start in (given or {}).items()} or {
            each: each.rain_from for each in finder.classes if each.rain_from is not None
        }
        if len(set(self.starts.values())) < len(self.starts):
            raise RefusedError(_("Two classes can't start at the same rain rate."))
        steps = sorted((start, finder.final(label)) for label, start in self.starts.items())
        # Classes that were merged have no boundary between them.
        self.steps = [s for n, s in enumerate(steps) if not n or s[1] != steps[n - 1][1]]

    def require(self) -> None:
        if len(self.steps) < 2:
            message = _(
                "This project's classes have no rain limits. Give the rate in mm/h at which each "
                "starts, with 0 for the class of dry frames."
            )
            raise UndecidedError(message, "limits")

    def classes(self, rates: Rates) -> list[LabelClass | None]:
        """None where it isn't known, or lies too near a boundary."""
        starts = [start for start, _label in self.steps]
        labels = [None, *(label if label.in_use else None for _start, label in self.steps)]
        low, high = (
            np.searchsorted(starts, each, side="right") for each in (rates.low, rates.high)
        )
        dry = int(starts[:1] == [0])
        wet = (rates.weather == Weather.RAIN) & (low == high) & (low > dry)
        return [labels[n] for n in np.where(rates.weather == Weather.DRY, dry, low * wet)]

    @transaction.atomic
    def save(self, project: Project) -> None:
        project.lock()
        project.classes.update(rain_from=None)
        for label, start in self.starts.items():
            project.classes.filter(pk=label.pk).update(rain_from=start)

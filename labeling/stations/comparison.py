"""Sources side by side, over the time that all of them observed."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import numpy as np
from django.utils.translation import gettext as _

from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.models import Project
from labeling.stations import survey
from labeling.stations.frames import timed
from labeling.stations.record import Numbers, Record, period_of
from labeling.stations.survey_rule import DARK, WET, rule_of
from labeling.stations.tables import Column, Table, counts, hours, shares

MOST_SOURCES = 30


@dataclass(frozen=True)
class Accuracy:
    value: float
    low: float
    high: float
    count: int
    provisional: bool


# The app that judges models adds its function: the accuracy of the one in charge, by source id.
SCORERS: list[Callable[[Project], dict[int, Accuracy]]] = []


class Comparison:
    def __init__(self, project: Project, records: list[Record]) -> None:
        """The records are of one period."""
        self.project, self.records, first = project, records, records[0]
        within = np.zeros(first.length, bool)
        within[first.day_edges[0] : first.day_edges[-1]] = True
        self._rule = rule_of(project, first.finder)
        blind = first.among(set(self._rule.unusable) - {WET})
        self._observed = [survey.telling(each) & ~blind[each.minutes] & within for each in records]
        self._common = np.logical_and.reduce(self._observed)
        self._elapsed = int(first.minutes_by_day.sum())
        self.minutes: Numbers = np.array(
            [np.bincount(e.minutes[self._common], minlength=first.gap + 1) for e in records]
        )

    def table(self) -> Table:
        records, first = self.records, self.records[0]
        common, rule = self.minutes.sum(axis=1), self._rule
        columns = [
            Column("source", _("Source"), "text", [each.source.name for each in records]),
            shares(
                "coverage",
                _("Its own coverage"),
                map(np.count_nonzero, self._observed),
                [self._elapsed] * len(records),
            ),
            hours("common_hours", _("Hours in common"), common),
            *(
                shares(f"share_{each.key}", each.title, self.minutes[:, code], common)
                for code, each in enumerate(first.classes)
                if self.minutes[:, code].any() or (each.in_use and each.key != DARK)
            ),
        ]
        if rule.clear and all(each.position for each in records):
            night = np.logical_and.reduce(
                [self._common, *(each.sun < rule.night_below for each in records)]
            )
            clear = [
                np.count_nonzero(each.among(rule.clear)[each.minutes[night]]) for each in records
            ]
            length = [np.count_nonzero(night)] * len(records)
            columns += [
                hours("common_night_hours", _("Night hours in common"), length),
                shares("clear_night_share", _("Clear by night"), clear, length),
            ]
        note = _(
            "Shares are of the minutes in which every one of these sources had a usable frame "
            "with a "
            "class, so an outage or a blinded camera favours none. The accuracy is on each "
            "source's test images."
        )
        by_source = {pk: each for scorer in SCORERS for pk, each in scorer(self.project).items()}
        if any(each.provisional for each in by_source.values()):
            note += " " + _("It is provisional: the model's page says why.")
        return Table(_("Side by side"), columns + self._accuracy(by_source), note)

    def _accuracy(self, by_source: dict[int, Accuracy]) -> list[Column]:
        found = [by_source.get(each.source.pk) for each in self.records]
        titles = {
            "value": ("accuracy", _("Model’s accuracy")),
            "low": ("accuracy_low", _("Its interval from")),
            "high": ("accuracy_high", _("to")),
        }
        return [
            *(
                Column(key, title, "share", [each and getattr(each, field) for each in found])
                for field, (key, title) in titles.items()
            ),
            counts("test_images", _("Test images"), [each.count if each else 0 for each in found]),
        ]


def compare(
    project: Project,
    sources: list[str],
    since: date | None = None,
    until: date | None = None,
    patience: float | None = None,
) -> Comparison:
    """The sources with these names or, with none, all that have frames in the period."""
    known = {each.name: each for each in project.sources.all()}
    if unknown := set(sources) - set(known):
        raise RefusedError(_("There is no source “%(name)s”.") % {"name": min(unknown)})
    chosen = [
        each
        for name, each in known.items()
        if (name in sources if sources else timed(each).exists())
    ]
    if not 0 < len(chosen) <= MOST_SOURCES:
        raise RefusedError(_("Choose 1 to %(n)s sources that have frames.") % {"n": MOST_SOURCES})
    period, finder = period_of(chosen, since, until), ClassFinder(project)
    records = [Record(each, period, finder, patience and patience / len(chosen)) for each in chosen]
    active = [each for each in records if sources or each.frames_by_day.any()]
    return Comparison(project, active or records)

"""The tables that answer a station's question: clear nights, bad pictures, or hours of rain."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from labeling.exchange.gauge.limits import Limits
from labeling.models import SurveyRule
from labeling.stations import gauges, survey
from labeling.stations.frames import ABNORMAL
from labeling.stations.record import Numbers, Record
from labeling.stations.survey_rule import in_words, rule_of
from labeling.stations.tables import Column, Table, counts, hours, shares


class Station:
    """Works each thing out once for all of its tables."""

    def __init__(self, record: Record) -> None:
        self.record, self.period = record, record.period
        self.rule: SurveyRule = rule_of(record.source.project, record.finder)

    @cached_property
    def days(self) -> survey.Spells:
        return survey.days(self.record, self.rule)

    @cached_property
    def nights(self) -> survey.Spells:
        return survey.nights(self.record, self.rule)

    @cached_property
    def moonless(self) -> Numbers:
        return survey.moonless_clear(self.record, self.rule, self.nights)

    def by_month(self, daily: Any) -> Numbers:
        return np.array([daily[days].sum(axis=0) for days in self.period.months.values()])

    @property
    def months(self) -> Column:
        return Column("month", _("Month"), "text", [f"{each:%Y-%m}" for each in self.period.months])

    @property
    def dates(self) -> Column:
        return Column("date", _("Date"), "text", self.period.dates)

    def surveys(self) -> bool:
        return bool(self.rule.clear and self.record.position)

    def screens(self) -> bool:
        return any(each.key == ABNORMAL for each in self.record.classes)

    def has_gauge(self) -> bool:
        return (
            len(Limits(self.record.finder).steps) > 1
            and gauges.logs_of(self.record.source).exists()
        )


def _hours(station: Station, title: str, when: Column, minutes: Numbers, frames: Numbers) -> Table:
    record = station.record
    columns = [
        hours(f"hours_{each.key}", each.title, minutes[:, code])
        for code, each in enumerate(record.classes)
        if each.in_use or minutes[:, code].any()
    ]
    columns += [
        hours("unsure_hours", _("Unsure"), minutes[:, record.unsure]),
        hours("unusable_hours", _("Unusable"), minutes[:, record.unusable]),
        hours("gap_hours", _("No frames"), minutes[:, record.gap]),
        counts("frames", _("Frames"), frames.sum(axis=1)),
    ]
    if station.rule.clear:
        usable = record.among({each.key for each in record.classes} - set(station.rule.unusable))
        classed = frames.sum(axis=1) - frames[:, record.unsure]
        columns.append(
            shares("usable_share", _("Usable frames"), frames[:, usable].sum(axis=1), classed)
        )
    return Table(title, [when, *columns])


def _monthly_hours(station: Station) -> Table:
    daily = station.record.minutes_by_day, station.record.frames_by_day
    return _hours(station, _("Hours in each class"), station.months, *map(station.by_month, daily))


def _daily_hours(station: Station) -> Table:
    daily = station.record.minutes_by_day, station.record.frames_by_day
    return _hours(station, _("Hours in each class, by day"), station.dates, *daily)


def _survey(station: Station) -> Table:
    days, nights, by_month = station.days, station.nights, station.by_month
    columns = [
        station.months,
        counts("clear_days", _("Clear days"), by_month(days.is_clear)),
        counts("judged_days", _("Days judged"), by_month(days.judged)),
        counts("days", _("Days"), by_month(days.length > 0)),
        counts("clear_nights", _("Clear nights"), by_month(nights.is_clear)),
        counts("judged_nights", _("Nights judged"), by_month(nights.judged)),
        counts("nights", _("Nights"), by_month(nights.length > 0)),
        hours("clear_night_hours", _("Clear hours by night"), by_month(nights.clear)),
        hours(
            "moonless_clear_hours", _("Of those, with the moon down"), by_month(station.moonless)
        ),
    ]
    return Table(_("Site survey"), columns, in_words(station.rule, station.record.finder))


def _spells(station: Station, spells: survey.Spells) -> list[Column]:
    outcomes = [
        bool(clear) if judged else None
        for clear, judged in zip(spells.is_clear, spells.judged, strict=True)
    ]
    return [
        station.dates,
        Column("clear", _("Clear"), "text", outcomes),
        hours("hours", _("Hours"), spells.length),
        shares("observed_share", _("Observed"), spells.observed, spells.length),
        shares("clear_share", _("Of that, clear"), spells.clear, spells.observed),
    ]


def _days(station: Station) -> Table:
    return Table(_("Each day"), _spells(station, station.days))


def _nights(station: Station) -> Table:
    moon = [
        Column("moon_lit", _("Moon lit"), "share", survey.moon_lit(station.record).tolist()),
        hours("moonless_clear_hours", _("Clear hours with the moon down"), station.moonless),
    ]
    return Table(_("Each night"), _spells(station, station.nights) + moon)


def _abnormal(station: Station) -> Table:
    record, frames = station.record, station.record.frames_by_day
    bad = frames[:, record.among({ABNORMAL})].sum(axis=1)
    columns = [
        station.dates,
        counts("pictures", _("Pictures"), frames.sum(axis=1)),
        counts("unsure", _("Unsure"), frames[:, record.unsure]),
        counts("abnormal", _("Abnormal"), bad),
        shares(
            "abnormal_share",
            _("Share of those with a class"),
            bad,
            frames[:, : record.unsure].sum(axis=1),
        ),
    ]
    return Table(_("Abnormal pictures by day"), columns)


def _episodes(station: Station) -> Table:
    """A normal picture ends one, and so does a gap. An unsure one doesn't."""
    record = station.record
    stretch = np.concatenate([[0], record.gaps[:-1].cumsum()])[: len(record.times)]
    classed = np.flatnonzero(record.codes < record.unsure)
    bad = record.among({ABNORMAL})[record.codes[classed]]
    goes_on = bad[1:] & bad[:-1] & (np.diff(stretch[classed]) == 0)
    firsts = np.flatnonzero(bad & ~np.concatenate([[False], goes_on])[: len(bad)])
    lasts = np.flatnonzero(bad & ~np.concatenate([goes_on, [False]])[: len(bad)])
    starts, ends = record.times[classed[firsts]], (record.times + record.lengths)[classed[lasts]]
    columns = [
        Column(
            "start", _("Start (UTC)"), "text", [datetime.fromtimestamp(int(t), UTC) for t in starts]
        ),
        Column("end", _("End (UTC)"), "text", [datetime.fromtimestamp(int(t), UTC) for t in ends]),
        hours("hours", _("Hours"), (ends - starts) / 60),
        counts("pictures", _("Pictures"), lasts - firsts + 1),
    ]
    first, last = station.period.midnights[[0, -1]]
    return Table(_("Episodes of abnormal echo"), columns).where((ends > first) & (starts < last))


def _gauge(station: Station) -> Table:
    note = _("Hours in each class, over the time that both the camera and the gauge observed.")
    return Table(_("Camera beside gauge"), [station.dates, *gauges.beside(station.record)], note)


@dataclass(frozen=True)
class Finding:
    make: Callable[[Station], Table]
    applies: Callable[[Station], bool] = lambda station: True
    # It has a row for each month, and a page shows all of them.
    monthly: bool = False


FINDINGS = {
    "survey": Finding(_survey, Station.surveys, monthly=True),
    "hours": Finding(_monthly_hours, monthly=True),
    "abnormal": Finding(_abnormal, Station.screens),
    "episodes": Finding(_episodes, Station.screens),
    "gauge": Finding(_gauge, Station.has_gauge),
    "nights": Finding(_nights, Station.surveys),
    "days": Finding(_days, Station.surveys),
    "daily-hours": Finding(_daily_hours),
}

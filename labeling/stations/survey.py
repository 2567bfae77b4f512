"""The site survey: which days and nights were clear."""

from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from django.utils import timezone

from labeling.models import SurveyRule
from labeling.stations import sky
from labeling.stations.changes import DAY
from labeling.stations.frames import Floats
from labeling.stations.record import Flags, Numbers, Record, sums
from labeling.stations.survey_rule import DARK

# A share such as 0.8 isn't exact as a float.
SLACK = 1e-9


@dataclass(frozen=True)
class Spells:
    """The days, or the nights, of a period. Each array has one value for each date."""

    # In minutes.
    length: Numbers
    observed: Numbers
    clear: Numbers
    judged: Flags
    is_clear: Flags
    # Each lies between two of these minutes.
    edges: Numbers


def telling(record: Record) -> Flags:
    """For each minute, whether its frame says anything about the sky."""
    return np.asarray(record.among({each.key for each in record.classes} - {DARK})[record.minutes])


def days(record: Record, rule: SurveyRule) -> Spells:
    return _spells(record, rule, record.sun > rule.day_above, 0)


def nights(record: Record, rule: SurveyRule) -> Spells:
    """From one noon to the next, so that a polar night counts once a day."""
    return _spells(record, rule, record.sun < rule.night_below, DAY // 2)


def moonless_clear(record: Record, rule: SurveyRule, spells: Spells) -> Numbers:
    """Each night's clear minutes with the moon below the horizon."""
    clear = record.among(rule.clear)[record.minutes]
    return sums(clear & (record.sun < rule.night_below) & (record.moon < 0), spells.edges)


def moon_lit(record: Record) -> Floats:
    """At each night's middle."""
    return sky.moon_lit(_solar_midnights(record)[1:])


def _solar_midnights(record: Record) -> Floats:
    """By the mean sun at the source, and not by its clock. One more than there are dates."""
    assert record.position
    first, ahead = record.period.first, record.position[1] * DAY / 360
    clock = datetime(first.year, first.month, first.day, tzinfo=record.period.zone).utcoffset()
    # Some islands keep the date of the other side of the date line.
    ahead += DAY * round(((clock.total_seconds() if clock else 0) - ahead) / DAY)
    start = (first - date(1970, 1, 1)).days * DAY - ahead
    return start + DAY * np.arange(len(record.period.dates) + 1, dtype=float)


def _spells(record: Record, rule: SurveyRule, counts: Flags, shift: int) -> Spells:
    edges = record.minute_of(_solar_midnights(record) + shift)
    length = sums(counts, edges)
    observed = sums(counts & telling(record), edges)
    clear = sums(counts & record.among(rule.clear)[record.minutes], edges)
    past = sums(counts, np.minimum(edges, record.minute_of(timezone.now().timestamp())))
    judged = (length > 0) & (past == length) & (observed >= rule.least_observed * length - SLACK)
    return Spells(
        length,
        observed,
        clear,
        judged,
        judged & (clear >= rule.clear_share * observed - SLACK),
        edges,
    )

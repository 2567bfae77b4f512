"""A class's threshold: what each would detect and falsely raise, and setting one."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, TextField
from django.db.models.functions import Cast, Left
from django.utils.translation import gettext as _
from rest_framework import serializers

from inference import registry
from labeling.classes import TOP
from labeling.errors import RefusedError
from labeling.fields import StrictSerializer, validated
from labeling.jobs import revisions
from labeling.models import LabelClass, Project
from labeling.queue import suggestions
from training.judging.bench import Bench
from training.judging.reports import share_among
from training.judging.scores import Score

STEPS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
THRESHOLDS = (0.001, 0.999)
# The rate of images is taken from at most this many of the newest.
RECENT = 20_000
WITHOUT_TIMES = 1000


class Threshold(StrictSerializer):
    threshold = serializers.FloatField(
        min_value=THRESHOLDS[0],
        max_value=THRESHOLDS[1],
        allow_null=True,
        help_text="The class is suggested from this probability or, with null, when likeliest.",
    )


@dataclass(frozen=True)
class Outcome:
    # None for suggesting the class when it is the likeliest.
    threshold: float | None
    detection: Score | None
    false_alarm_rate: Score | None
    # Among the outlook's number of images.
    detections: float
    misses: float
    false_alarms: float


@dataclass(frozen=True)
class Outlook:
    threshold: float | None
    # How many images a day brings or, where they have no capture times, a round number.
    images: float
    per_day: bool
    outcomes: list[Outcome]
    provisional: bool


def outlook(label: LabelClass) -> Outlook:
    """By the model in charge on the test images, with the other classes' thresholds as they are."""
    project = label.project
    _require_in_use(label)
    daily = _images_a_day(project)
    images = daily or WITHOUT_TIMES
    bench, version = Bench(project), registry.in_charge(project)
    outcomes, provisional = [], False
    if version and len(sheet := bench.sheet(version)):
        column = bench.classes.index(label)
        provisional = bench.assess(sheet, bench.tests).provisional
        truly = sheet.truth == column
        for threshold in [None, *sorted({*STEPS, label.threshold or STEPS[0]})]:
            limits = [threshold if each == label else each.threshold for each in bench.classes]
            called = sheet.apply_thresholds(limits) == column
            rates = share_among(sheet, called, truly), share_among(sheet, called, ~truly)
            cases = (called & truly, ~called & truly, called & ~truly)
            outcomes.append(Outcome(threshold, *rates, *(images * float(c.mean()) for c in cases)))
    return Outlook(label.threshold, images, daily is not None, outcomes, provisional)


def _images_a_day(project: Project) -> float | None:
    """The median over days that have images, so that outages and part days don't count."""
    timed = project.images.filter(captured_at__isnull=False)
    for oldest in timed.order_by("-time").values_list("time", flat=True)[RECENT : RECENT + 1]:
        timed = timed.filter(time__gte=oldest.replace(hour=0, minute=0, second=0, microsecond=0))
    # On SQLite, `TruncDate` would call Python for each row.
    day = Left(Cast("time", TextField()), len("2024-01-01"))
    counts = sorted(n for _day, n in timed.values_list(day).annotate(Count("pk")))
    return counts[len(counts) // 2] if counts else None


@transaction.atomic
def set_threshold(*, label: LabelClass, given: Any) -> None:
    project = label.project
    project.lock()
    _require_in_use(label)
    label.threshold = validated(Threshold, given)["threshold"]
    label.save(update_fields=["threshold"])
    if project.classes.in_use().count() > TOP:
        # A stored suggestion may not name this class at all.
        suggestions.outdate(project)
    revisions.announce(project, revisions.CLASSES)


def _require_in_use(label: LabelClass) -> None:
    if not label.in_use:
        raise RefusedError(_("That class is retired or merged. Restore it first."))

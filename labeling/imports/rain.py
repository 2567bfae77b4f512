"""Labelling a source's frames from a gauge's log."""

import hashlib
from collections import Counter
from datetime import UTC, datetime

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.exchange.attaching import BATCH, Ledger, attach, foresee
from labeling.exchange.gauge.frames import Frame, judge, rows_of
from labeling.exchange.gauge.limits import Limits
from labeling.exchange.gauge.logs import Log, read_log
from labeling.exchange.gauge.rates import Rain, Weather
from labeling.exchange.gauge.series import Series, series_of
from labeling.exchange.gauge.stamps import logger_zone
from labeling.imports.labels import effect_words
from labeling.imports.options import GaugeOptions
from labeling.imports.turns import Turn
from labeling.ingest.arrivals import Outcome, Status
from labeling.models import Annotation, Import, Withdrawal
from labeling.review.verdicts import settle


def log_name(item: Import) -> str:
    return f"{item.file}.npz"


def window(
    item: Import, hours: int, start: datetime | None = None, offset: float | None = None
) -> Series:
    """A stretch of the log as it was last read, with another offset if one is being tried."""
    if not (item.source and "first" in item.preview):
        raise RefusedError(_("This import has no gauge's log that has been read."))
    limits = Limits(ClassFinder(item.project), GaugeOptions(**item.options).limits)
    return series_of(item.source, rain_of(item, offset), limits, start, hours)


def rain_of(item: Import, offset: float | None = None) -> Rain:
    minutes = GaugeOptions(**item.options).offset if offset is None else offset
    with default_storage.open(log_name(item)) as file:
        return Rain(Log.from_bytes(file.read()), 60 * minutes)


def carry_out(turn: Turn) -> None:
    item, options = turn.item, GaugeOptions(**turn.item.options)
    assert item.source
    content = turn.content()
    read = read_log(
        content,
        zone=logger_zone(options.timezone or item.source.timezone),
        column=options.column,
        reading=options.reading,
        unit=options.unit,
        tip_mm=options.tip_mm,
        date_order=options.date_order,
    )
    default_storage.save(log_name(item), ContentFile(read.log.to_bytes()))
    rain, limits = (
        Rain(read.log, 60 * options.offset),
        Limits(ClassFinder(turn.project), options.limits),
    )
    images = turn.project.images.filter(source=item.source).order_by("pk")
    timed = images.filter(captured_at__isnull=False)
    preview = {name: value for name, value in vars(read).items() if name != "log"}
    preview |= {
        "first": datetime.fromtimestamp(rain.first, UTC).isoformat(timespec="seconds"),
        "last": datetime.fromtimestamp(rain.last, UTC).isoformat(timespec="seconds"),
        "sha256": hashlib.sha256(content).hexdigest(),
        "untimed": images.filter(captured_at=None).count(),
    }
    turn.start_over(timed.count(), preview)
    if item.applies:
        limits.require()
        limits.save(turn.project)
    counts, last = Counter[str](), 0
    while rows := list(rows_of(timed.filter(pk__gt=last))[:BATCH]):
        frames, last = judge(rows, rain, limits), rows[-1][0]
        counts.update(each.label.key for each in frames if each.label)
        turn.report(_outcomes(item, frames), preview=preview | {"classes": counts.most_common()})


def _outcomes(item: Import, frames: list[Frame]) -> list[Outcome]:
    annotations = [
        Annotation(
            project_id=item.project_id,
            image_id=each.id,
            label_id=each.label.pk,
            origin=Annotation.Origin.GAUGE,
            client_id=item.client_id,
        )
        for each in frames
        if each.label
    ]
    outdated = _outdated(item, frames)
    if item.applies:
        with transaction.atomic():
            _withdraw(item, outdated)
            effects = iter(attach(item.project, annotations))
    else:
        ledger = Ledger(ClassFinder(item.project), without={each.pk for each in outdated})
        effects = iter(foresee(ledger, annotations))
    outcomes, words = [], effect_words()
    for each in frames:
        status, note = words[next(effects)] if each.label else (Status.SKIPPED, "")
        outcomes.append(
            Outcome(each.path, status, each.id, " · ".join(filter(None, (each.reason, note))))
        )
    return outcomes


def _outdated(item: Import, frames: list[Frame]) -> list[Annotation]:
    """Gauge labels that this log doesn't give. Where it is silent, only those that it gave."""
    same = item.project.imports.filter(source=item.source, preview__sha256=item.preview["sha256"])
    own, now = {each.client_id for each in same}, {each.id: each for each in frames}
    earlier = Annotation.objects.standing().filter(image__in=now, origin=Annotation.Origin.GAUGE)
    return [
        each
        for each in earlier
        for frame in [now[each.image_id]]
        if each.label_id != (frame.label and frame.label.pk)
        if each.client_id in own or frame.weather not in (Weather.OUTSIDE, Weather.GAP)
    ]


def _withdraw(item: Import, outdated: list[Annotation]) -> None:
    if outdated:
        project = item.project
        project.lock()
        withdrawal = Withdrawal.objects.create(
            project=project, before=timezone.now(), by=item.by, count=len(outdated)
        )
        Annotation.objects.filter(pk__in=[each.pk for each in outdated]).update(
            withdrawal=withdrawal
        )
        settle(project, list(project.images.filter(pk__in=[each.image_id for each in outdated])))

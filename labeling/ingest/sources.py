"""The camera or radar that files came from, and what it says about reading them."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from django.db import transaction
from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.formats import radar
from labeling.ingest import time_patterns
from labeling.ingest.arrivals import FRAGMENT
from labeling.ingest.capture_time import Clock
from labeling.jobs import revisions
from labeling.jobs.run import Run
from labeling.models import Image, Project, Source
from labeling.names import clean_name
from labeling.splits.days import extend_day_spans, get_day, rebuild_day_spans
from labeling.stations.changes import note_frames, note_source

if TYPE_CHECKING:
    from labeling.ingest.storing import Stored

MAX_ELEVATIONS = 30
# Images to a transaction, which people's labels wait for.
CHUNK = 250


def find_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        message = _("There is no time zone “%(name)s”. Use a name such as Asia/Shanghai or UTC.")
        raise RefusedError(message % {"name": name}) from error


def find_source(project: Project, name: str) -> Source:
    if source := project.sources.filter(name=name).first():
        return source
    names = ", ".join(project.sources.values_list("name", flat=True)) or "–"
    message = _("There is no source “%(name)s”. The sources are: %(names)s.")
    raise RefusedError(message % {"name": name, "names": names})


def clock_of(source: Source) -> Clock:
    return Clock(ZoneInfo(source.timezone), source.time_pattern)


def source_and_zone(
    project: Project, *, name: str = "", timezone: str = ""
) -> tuple[Source | None, ZoneInfo]:
    """The source, created when first named, and the zone in which to read its clock."""
    zone = find_zone(timezone or "UTC")
    if not name.strip():
        return None, zone
    source, _created = Source.objects.get_or_create(
        project=project, name=clean_name(name, longest=100), defaults={"timezone": zone.key}
    )
    if timezone and source.timezone != zone.key:
        # The same frames would come in a second time, at other times.
        message = _("The source “%(name)s” keeps the time of %(zone)s, not %(other)s.")
        raise RefusedError(message % {"name": name, "zone": source.timezone, "other": zone.key})
    return source, ZoneInfo(source.timezone)


@transaction.atomic
def add_source(project: Project, *, name: str, timezone: str) -> Source:
    project.lock()
    name, zone = clean_name(name, longest=100), find_zone(timezone or "UTC")
    if project.sources.filter(name=name).exists():
        raise RefusedError(_("There is a source “%(name)s” already.") % {"name": name})
    return project.sources.create(name=name, timezone=zone.key)


@transaction.atomic
def change_source(*, source: Source, changes: Mapping[str, Any]) -> None:
    """`changes` may have `time_pattern`, `elevations`, the position, and the limits for "now"."""
    source.project.lock()
    if pattern := changes.get("time_pattern"):
        time_patterns.check(pattern)
        if pattern != source.time_pattern:
            revisions.announce(source.project, revisions.PATTERNS)
    vars(source).update(changes)
    source.elevations = _elevations(source.elevations)
    if (source.latitude is None) != (source.longitude is None):
        raise RefusedError(_("Give both the latitude and the longitude, or neither."))
    source.save(update_fields=list(changes))
    if {"sure_from", "elevations"} & set(changes):
        # Which frames contradict their neighbours depends on these.
        note_source(source.pk)


def _elevations(given: str | Sequence[float]) -> list[float]:
    parts = given.replace(",", " ").split() if isinstance(given, str) else given
    try:
        elevations = sorted({float(each) for each in parts})
    except ValueError:
        elevations = [90]
    if len(elevations) > MAX_ELEVATIONS or not all(-5 <= each < 90 for each in elevations):
        raise RefusedError(_("Give the elevations in degrees, below 90, such as 0.5, 1.5."))
    return elevations


def wanted_elevations(project: Project, source: Source | None) -> radar.Wanted:
    if source:
        return {None: source.elevations}
    return dict(project.sources.values_list("name", "elevations"))


def sources_for_sites(project: Project, stored: Sequence[Stored]) -> None:
    """A radar's file names its source, unless the person did. A source learns its position."""
    by_site: dict[str, Source] = {}
    for each in stored:
        if each.site and each.image.source is None:
            if each.site not in by_site:
                by_site[each.site] = project.sources.get_or_create(name=each.site)[0]
            each.image.source = by_site[each.site]
        source = each.image.source
        if source and source.latitude is None and each.position and abs(each.position[0]) <= 90:
            source.latitude, source.longitude = (round(degrees, 5) for degrees in each.position)
            unplaced = project.sources.filter(pk=source.pk, latitude=None)
            unplaced.update(latitude=source.latitude, longitude=source.longitude)


def retime(run: Run) -> None:
    """Give the images that came before a source's pattern their times. They keep their sides."""
    project = run.project
    patterned = project.sources.exclude(time_pattern="")
    sources = {each.pk: each for each in patterned}
    clocks = {pk: clock_of(each) for pk, each in sources.items()}
    # A radar's own time is better than its name's.
    images = project.images.filter(source__in=clocks, volume="").order_by("pk")
    (last, done), total = run.job.checkpoint or (0, 0), images.count()
    # An earlier turn of the job may have changed some.
    has_changed = bool(last)
    while chunk := list(
        images.filter(pk__gt=last).only("path", "source", "captured_at", "day", "side")[:CHUNK]
    ):
        changed, moved = [], []
        for image in chunk:
            time = clocks[image.source_id or 0].by_pattern(image.path)
            if time and (frame := FRAGMENT.search(image.path)):
                time += timedelta(seconds=float(frame[0].partition("=")[2]))
            if time and time != image.captured_at:
                moved += [(image.source_id, image.captured_at), (image.source_id, time)]
                day = get_day(time, sources[image.source_id or 0])
                image.captured_at, image.day = time, day
                changed.append(image)
        with transaction.atomic():
            project.lock()
            Image.objects.bulk_update(changed, ["captured_at", "day"])
            note_frames(moved)
            extend_day_spans(project, changed)
        last, done, has_changed = chunk[-1].pk, done + len(chunk), has_changed or bool(changed)
        run.progress(done, max(done, total), checkpoint=(last, done))
    if has_changed:
        rebuild_day_spans(project)

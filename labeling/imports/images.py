"""Importing an archive, a video or a folder."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.imports import reports
from labeling.imports.options import ImageOptions
from labeling.imports.turns import Turn
from labeling.ingest.arrivals import ARCHIVE_SUFFIX, Arrival, Outcome, lies_within, walk
from labeling.ingest.capture_time import Clock
from labeling.ingest.estimate import Estimate, estimate
from labeling.ingest.pipeline import ingest_in_batches
from labeling.ingest.sources import clock_of, find_zone
from labeling.jobs.run import Pause
from labeling.models import Import
from labeling.splits.planning import choose_rule, draw_planned_sides
from labeling.splits.preview import ImportPreview
from labeling.splits.report import SplitReport
from labeling.splits.supplied import SplitRule, find_split_directory
from labeling.storage import on_disk

# Finding its place in an archive again may take long, so a turn lasts this many times as long.
TURN_OVER_RESTART = 10


def allowed_folder(name: str) -> Path:
    folder = Path(name)
    if not settings.FOLDER_ROOTS:
        raise RefusedError(
            _(
                "The server allows no folders. Its administrator can name some in "
                "SKYSITE_FOLDER_ROOTS."
            )
        )
    if not (folder.is_absolute() and lies_within(folder, settings.FOLDER_ROOTS)):
        roots = ", ".join(map(str, settings.FOLDER_ROOTS))
        raise RefusedError(
            _("Give a folder's whole path, under one of these: %(roots)s.") % {"roots": roots}
        )
    if not folder.exists():
        raise RefusedError(_("There is no folder %(name)s on the server.") % {"name": name})
    return folder


def carry_out(turn: Turn) -> None:
    if not (name := turn.item.file):
        _take_in(turn, time.monotonic())
        return
    started = time.monotonic()
    with on_disk(name) as file:
        # A store that has gone mustn't pass for an archive that can't be read.
        file.stat()
        turn.item.places = [file]
        _take_in(turn, started)
    turn.save(file="")
    default_storage.delete(name)


def _take_in(turn: Turn, started: float) -> None:
    item, options = turn.item, ImageOptions(**turn.item.options)
    if item.checkpoint is None:
        planning_started = time.monotonic()
        found = estimate_of(item)
        preview, rule = preview_split(item)
        turn.start_over(found.files, vars(found) | {"split": SplitReport.from_rule(rule).to_json()})
        turn.report()
        if not item.applies:
            return
        found.check()
        draw_planned_sides(turn.project, preview, rule, is_whole_import=True)
        turn.save(split_rule=rule.to_json())
        # Planning is done once, so it isn't part of the time that a restart takes.
        started += time.monotonic() - planning_started
    path, done = item.checkpoint or ("", 0)
    batches = ingest_in_batches(
        project=turn.project,
        arrivals=_arrivals(item, options, path),
        source=item.source,
        zone=_clock(item, options).zone,
        began=item.created_at,
        in_place=options.in_place,
        every=options.seconds,
        after=(path, done),
        split_rule=SplitRule.from_json(item.split_rule),
    )
    restart = None
    with closing(batches):
        for batch in batches:
            witness = item.witness_id or (
                _witness(item, batch.outcomes) if options.in_place else None
            )
            turn.report(batch.outcomes, checkpoint=batch.reached, attempts=0, witness_id=witness)
            seconds = time.monotonic() - started
            restart = restart or seconds
            if seconds > TURN_OVER_RESTART * restart and turn.wanted_back():
                raise Pause
    if not item.done:
        raise RefusedError(_("There are no files in %(name)s.") % {"name": item.name})
    reports.count_split_overlap(item)
    turn.save(preview=item.preview, split_table=None, split_rule=None)


def preview_split(item: Import) -> tuple[ImportPreview, SplitRule]:
    """List the import's files, and choose its split rule. It changes nothing."""
    options = ImageOptions(**item.options)
    preview = ImportPreview(item.source, _clock(item, options), options.seconds)
    preview.add_arrivals(_arrivals(item, options))
    rule = choose_rule(
        item.project,
        preview,
        options.split,
        item.split_table,
        is_whole_import=True,
        siblings=[*options.siblings, *_list_siblings(item, options)],
    )
    return preview, rule


def _list_siblings(item: Import, options: ImageOptions) -> Iterator[str]:
    """Yield the names that lie beside each given directory or archive that is named for a side."""
    for path in [allowed_folder(options.folder)] if options.folder else item.places:
        if not item.file and find_split_directory("", ARCHIVE_SUFFIX.sub("", path.resolve().name)):
            with suppress(OSError):
                yield from (each.name for each in path.resolve().parent.iterdir())


def estimate_of(item: Import) -> Estimate:
    options = ImageOptions(**item.options)
    return estimate(
        _arrivals(item, options),
        clock=_clock(item, options),
        in_place=options.in_place,
        every=options.seconds,
        timed=not item.applies or options.in_place or bool(options.every),
    )


def _clock(item: Import, options: ImageOptions) -> Clock:
    return clock_of(item.source) if item.source else Clock(find_zone(options.timezone or "UTC"))


def _arrivals(item: Import, options: ImageOptions, start: str = "") -> Iterator[Arrival]:
    if item.file:
        return iter([Arrival(item.name, item.places[0], found="/" in item.name)])
    if options.folder:
        return walk([allowed_folder(options.folder)], within=settings.FOLDER_ROOTS, start=start)
    return walk(item.places)


def _witness(item: Import, outcomes: list[Outcome]) -> int | None:
    images = item.project.images.filter(
        pk__in=[each.image_id for each in outcomes if each.image_id]
    )
    return images.exclude(location="").values_list("pk", flat=True).first()

"""Adding files to a project."""

import os
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from itertools import islice
from typing import Any

from django.db import transaction
from django.utils import timezone

from labeling.ingest import recording
from labeling.ingest.arrivals import Arrival, Outcome
from labeling.ingest.capture_time import Clock
from labeling.ingest.sources import wanted_elevations
from labeling.ingest.storing import Storer
from labeling.ingest.thinning import Thinner
from labeling.ingest.unpacking import Piece, Unpacker
from labeling.language import current_language
from labeling.models import Project, Source
from labeling.splits.supplied import SplitRule

# Files to a transaction: few enough that a person saving a label never notices the lock.
BATCH = 100
# What came out of archives and videos waits in memory, for two batches at a time.
BATCH_BYTES = 32 * 1024**2
THREADS = min(8, os.cpu_count() or 1)

# An arrival's path, and how many of its pieces are done.
Place = tuple[str, int]


@dataclass(frozen=True)
class Batch:
    outcomes: list[Outcome]
    reached: Place


def ingest(**options: Any) -> Iterator[Outcome]:
    """Yield the outcome for each picture, in order, once its file and its row are on disk."""
    for batch in ingest_in_batches(**options):
        yield from batch.outcomes


def ingest_in_batches(
    *,
    project: Project,
    arrivals: Iterable[Arrival],
    source: Source | None = None,
    zone: tzinfo = UTC,
    began: datetime | None = None,
    in_place: bool = False,
    every: int | None = None,
    after: Place = ("", 0),
    split_rule: SplitRule = SplitRule(),  # noqa: B008
) -> Generator[Batch]:
    """An upload that comes in parts gives each the time at which it `began`.

    One frame is kept for `every` so many seconds. To go on `after` a batch, start `arrivals` with
    the one that it reached.
    """
    clock = Clock(zone, source.time_pattern if source else "")
    elevations, language = wanted_elevations(project, source), current_language()
    storer = Storer(
        project, source, clock, elevations, began or timezone.now(), in_place, language, split_rule
    )
    unpacked = _pieces(Unpacker(clock, every), arrivals, after)
    pieces = (
        (recording.unless_known(project, piece, split_rule), place) for piece, place in unpacked
    )
    if every:
        timed = project.images.filter(source=source, captured_at__isnull=False)
        thinner = Thinner(every, clock, timed.values_list("time", flat=True).iterator())
        pieces = ((thinner.sift(piece), place) for piece, place in pieces)
    pool = ThreadPoolExecutor(THREADS)
    try:
        batch, reached = _take(pieces)
        stored = pool.map(storer.store, batch)
        while batch:
            # The next batch is unpacked while this one is decoded, and decoded while it is saved.
            following, further = _take(pieces)
            results = list(zip(batch, stored, strict=True))
            stored = pool.map(storer.store, following)
            with transaction.atomic():
                project.lock()
                outcomes = recording.record(project, results, storer.store, zone)
            yield Batch(outcomes, reached)
            batch, reached = following, further
    finally:
        pool.shutdown(cancel_futures=True)


def _pieces(
    unpacker: Unpacker, arrivals: Iterable[Arrival], after: Place
) -> Iterator[tuple[Piece, Place]]:
    for arrival in arrivals:
        done = after[1] if arrival.path == after[0] else 0
        for number, piece in enumerate(islice(unpacker.unpack(arrival), done, None), done + 1):
            yield piece, (arrival.path, number)


def _take(pieces: Iterator[tuple[Piece, Place]]) -> tuple[list[Piece], Place]:
    batch: list[Piece] = []
    files, held, reached = 0, 0, ("", 0)
    for piece, reached in pieces:  # noqa: B007
        batch.append(piece)
        if isinstance(piece, Arrival):
            files += 1
            held += len(piece.file) if isinstance(piece.file, bytes) else 0
        # Files that were thinned out cost next to nothing.
        if files >= BATCH or held >= BATCH_BYTES or len(batch) >= 20 * BATCH:
            break
    return batch, reached

"""How much disk and time some files will take, from their sizes and a sample of them."""

import math
import random
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from django.conf import settings
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from labeling import files
from labeling.errors import RefusedError
from labeling.formats import video
from labeling.formats.signatures import Family
from labeling.ingest import archives
from labeling.ingest.arrivals import Arrival, Outcome
from labeling.ingest.capture_time import Clock
from labeling.ingest.pipeline import THREADS
from labeling.ingest.reading import read
from labeling.ingest.reasons import FAULTS
from labeling.ingest.thinning import Thinner
from labeling.ingest.unpacking import FRAME_SECONDS, Piece, Unpacker, holder_of

MANY = 2000
SAMPLE = 12
SAMPLE_SECONDS = 2
# An image's rows, indexes and vector, and the time to write its rows and sync its files.
ROW_BYTES, ROW_SECONDS = 4000, 0.001
# A tar lists its files only as it is read, so it is judged by its first ones.
TAR_SAMPLE = 200


@dataclass(frozen=True)
class Estimate:
    files: int
    # Those that aren't thinned out by their names. A clip counts for its frames.
    images: int
    disk: int
    # A bucket has no end.
    free: int | None
    # None where no sample was tried.
    seconds: int | None

    def check(self) -> None:
        if self.free is not None and self.disk > self.free:
            message = _(
                "The files need about %(disk)s, and the file store has %(free)s free. "
                "Leave them in place, thin them, or make room."
            )
            sizes = {"disk": filesizeformat(self.disk), "free": filesizeformat(self.free)}
            raise RefusedError(message % sizes)


def estimate(
    arrivals: Iterable[Arrival], *, clock: Clock, in_place: bool, every: int | None, timed: bool
) -> Estimate:
    """A sample is decoded if it is to be `timed`, or if there are many."""
    thinner, chance = Thinner(every or 1, clock), random.Random(0)
    count, images, copied, kept = 0.0, 0.0, 0.0, 0
    sample: list[Arrival] = []
    for arrival in arrivals:
        before = images
        with suppress(*FAULTS):
            for path, number, size in _contents(arrival, every):
                count += number
                if not (every and path) or thinner.keeps(clock.of_picture(path)):
                    images += number
                    copied += 0 if in_place and path == arrival.path else size
        if images > before:
            # Each file is as likely as any other to be in the sample at the end.
            kept += 1
            place = kept - 1 if kept <= SAMPLE else chance.randrange(kept)
            sample[place : place + 1] = [arrival] if place < SAMPLE else []
    timed = timed or images >= MANY
    seconds, thumbnail = _try(sample if timed else [], Unpacker(clock, every))
    return Estimate(
        files=round(count),
        images=round(images),
        disk=round(copied + images * (thumbnail + ROW_BYTES)),
        free=None if settings.IN_BUCKET else shutil.disk_usage(settings.MEDIA_ROOT).free,
        seconds=math.ceil(images * (seconds / THREADS + ROW_SECONDS)) if timed else None,
    )


def _contents(arrival: Arrival, every: int | None) -> Iterator[tuple[str, float, float]]:
    """(path, how many pictures, their bytes) for each file in it. A clip's frames have no path."""
    signature = holder_of(arrival)
    if signature is None:
        yield arrival.path, 1, arrival.size
        return
    with arrival.open() as file:
        if signature.family == Family.VIDEO:
            with video.opened(file, signature.name) as clip:
                frames = max(math.ceil(clip.seconds / (every or FRAME_SECONDS)), 1)
                yield "", frames, frames * clip.frame_bytes
            return
        members = archives.members(file, signature.name, archives.Allowance(arrival.size))
        first = list(islice(members, None if signature.name == "zip" else TAR_SAMPLE))
        whole = signature.name == "zip" or len(first) < TAR_SAMPLE
        scale = 1 if whole else arrival.size / file.tell()
        yield from ((f"{arrival.path}/{each.name}", scale, scale * each.size) for each in first)


def _try(sample: list[Arrival], unpacker: Unpacker) -> tuple[float, float]:
    """A picture's usual seconds on one core, and its thumbnail's usual bytes."""
    times, sizes = [], []
    pieces: Iterator[Piece] = (
        piece for each in sample for piece in islice(unpacker.pieces(each), SAMPLE // len(sample))
    )
    started = last = time.perf_counter()
    for piece in pieces:
        if not isinstance(readings := read(piece), Outcome):
            sizes.append(len(files.encode(readings[0].picture.pixels, files.Rendition.THUMBNAIL)))
            times.append(time.perf_counter() - last)
        last = time.perf_counter()
        if len(times) > 1 and last - started > SAMPLE_SECONDS:
            break
    # The first also had to load its decoder.
    times = times[1:] or times
    return (sum(times) / len(times), sum(sizes) / len(sizes)) if times else (0, 0)

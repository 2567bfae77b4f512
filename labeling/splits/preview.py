"""Listing an import's files and their days before any is added, without decoding pictures."""

import io
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import IO

from labeling.formats import limits, pictures, video
from labeling.formats.signatures import Family
from labeling.ingest import archives, manifests
from labeling.ingest.arrivals import ARCHIVE_SUFFIX, Arrival, is_clutter
from labeling.ingest.capture_time import Clock
from labeling.ingest.reading import NOTES
from labeling.ingest.reasons import FAULTS
from labeling.ingest.thinning import Thinner
from labeling.ingest.unpacking import FRAME_SECONDS, MAX_DEPTH, THUMBNAIL, holder_of
from labeling.models import Source
from labeling.splits.days import get_day
from labeling.splits.supplied import FileName
from labeling.splits.time_groups import TimeBlock

# Of the files whose paths have no time, this many are opened to read their headers.
HEADER_SAMPLE_SIZE = 200

type Opener = Callable[[], IO[bytes]]


class ImportPreview:
    """The paths that an import will add, and about how many frames fall in each hour."""

    def __init__(self, source: Source | None, clock: Clock, every: int | None = None) -> None:
        self.files: list[FileName] = []
        self.source, self._clock, self._every = source, clock, every
        self._root_name = ""
        self._thinner = Thinner(every, clock) if every else None
        self._counts: Counter[TimeBlock] = Counter()
        self._random = random.Random(0)
        self._header_times: list[datetime | None] = []
        self._unnamed_count = self._openable_count = 0

    def add_arrivals(self, arrivals: Iterable[Arrival]) -> None:
        """Add files, archives and videos. One that can't be read is left for ingest to report."""
        for arrival in arrivals:
            self._root_name = arrival.get_root_name()
            with suppress(*FAULTS):
                self._add_arrival(arrival)

    def add_path(self, path: str, open_file: Opener | None = None) -> None:
        """Add one picture. `open_file` need give only the start of the file."""
        if is_clutter(path) or THUMBNAIL.search(path) or Arrival(path, b"").suffix in NOTES:
            return
        self.files.append(FileName(path, self._root_name))
        if time := self._clock.of_picture(path):
            self._add_time(time)
            return
        self._unnamed_count += 1
        if open_file:
            # Reservoir sampling: each file is as likely as any other to be in the final sample.
            self._openable_count += 1
            index = self._random.randrange(self._openable_count)
            if len(self._header_times) < HEADER_SAMPLE_SIZE:
                self._header_times.append(self._read_header_time(path, open_file))
            elif index < HEADER_SAMPLE_SIZE:
                self._header_times[index] = self._read_header_time(path, open_file)

    def estimate_block_sizes(self) -> dict[TimeBlock, float]:
        sizes = defaultdict[TimeBlock, float](float, self._counts)
        for time in filter(None, self._header_times):
            sizes[self._get_block(time)] += self._unnamed_count / len(self._header_times)
        return sizes

    def _add_arrival(
        self, arrival: Arrival, depth: int = 0, allowance: archives.Allowance | None = None
    ) -> None:
        if (signature := holder_of(arrival)) is None:
            self.add_path(arrival.path, arrival.open)
            return
        with arrival.open() as file:
            if signature.family == Family.VIDEO:
                self._add_clip(arrival.path, file, signature.name)
            elif depth < MAX_DEPTH:
                allowance = allowance or archives.Allowance(arrival.size)
                self._add_archive(arrival, file, signature.name, depth, allowance)

    def _add_archive(
        self,
        archive: Arrival,
        file: IO[bytes],
        kind: str,
        depth: int,
        allowance: archives.Allowance,
    ) -> None:
        exported = manifests.provenances(file) if kind == "zip" else {}
        for member in archives.members(file, kind, allowance):
            path, read = archive.get_member_path(member.name), member.read
            if read is None or member.size > limits.MAX_FILE_BYTES:
                continue
            if (provenance := exported.get(member.name)) and provenance.captured_at:
                self.files.append(FileName(path, self._root_name))
                self._add_time(provenance.captured_at)
            elif ARCHIVE_SUFFIX.search(path):
                with suppress(*FAULTS):
                    self._add_arrival(Arrival(path, read(), found=True), depth + 1, allowance)
            else:
                self.add_path(path, lambda read=read: io.BytesIO(read()))  # type: ignore[misc]

    def _add_clip(self, path: str, file: IO[bytes], container: str) -> None:
        self.files.append(FileName(path, self._root_name))
        with video.opened(file, container) as clip:
            if start := self._clock.of_clip(path, clip.created):
                for seconds in range(0, int(clip.seconds) + 1, self._every or FRAME_SECONDS):
                    self._add_time(start + timedelta(seconds=seconds))

    def _add_time(self, time: datetime) -> None:
        if self._thinner is None or self._thinner.keeps(time):
            self._counts[self._get_block(time)] += 1

    def _get_block(self, time: datetime) -> TimeBlock:
        return TimeBlock.from_time(get_day(time, self.source, self._clock.zone), time)

    def _read_header_time(self, path: str, open_file: Opener) -> datetime | None:
        with suppress(*FAULTS), open_file() as file:
            return self._clock.of_picture(path, pictures.stamp_of(file))
        return None

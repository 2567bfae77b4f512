"""Taking in the frames that land in sources' folders. Nothing there is ever changed."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext_noop

from labeling.ingest.arrivals import FRAGMENT, Arrival, Status, lies_within, printable
from labeling.ingest.pipeline import BATCH_BYTES
from labeling.jobs.repeating import repeat_in_thread
from labeling.models import SeenFile, Source
from labeling.stations.live.receiving import is_numbered, receive
from labeling.stations.live.scanning import Found, Mark, Scanner, mark_of

POLL_SECONDS = 0.4
# Few enough that a new frame never waits long behind a backlog.
AT_ONCE = 40
# The cause of a refusal, such as a full disk, may have gone.
RETRY_SECONDS = 600


def watched() -> dict[int, str]:
    return dict(
        Source.objects.filter(project__deleted=False).exclude(folder="").values_list("pk", "folder")
    )


class Watchers:
    """A thread for each folder, so that a share that hangs holds up no other."""

    def __init__(self) -> None:
        self._stops: dict[tuple[int, str], threading.Event] = {}

    def follow_settings(self) -> None:
        wanted = set(watched().items())
        for each in self._stops.keys() - wanted:
            self._stops.pop(each).set()
        for each in wanted - self._stops.keys():
            self._stops[each] = threading.Event()
            repeat_in_thread(
                f"Watching {each[1]}", Watcher(*each).step, POLL_SECONDS, self._stops[each]
            )

    def stop(self) -> None:
        for each in list(self._stops.values()):
            each.set()


class Watcher:
    def __init__(
        self, source_id: int, folder: str, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._row = Source.objects.filter(pk=source_id, folder=folder)
        self._seen, self._clock = SeenFile.objects.filter(source=source_id), clock
        self._scanner = Scanner(Path(folder), self, _allowed, clock)
        self._refused_at: dict[str, float] = {}
        self._trouble: str | None = None

    def recall(self, folder: str) -> dict[str, Mark]:
        folder, since = printable(folder), self._clock() - RETRY_SECONDS
        rows = self._seen.filter(folder=folder).values_list("name", "modified", "size", "refusal")
        return {
            name: Mark(modified, size)
            for name, modified, size, refusal in rows
            if not refusal or self._refused_at.get(folder + name, since) > since
        }

    def forget(self, folder: str, names: list[str]) -> None:
        for start in range(0, len(names), 1000):
            self._seen.filter(
                folder=printable(folder), name__in=names[start : start + 1000]
            ).delete()

    def step(self) -> bool:
        """Say whether there is more to do at once."""
        try:
            if not _allowed(self._scanner.root):
                self._report(gettext_noop("The server's settings no longer allow this folder."))
                return False
            ready = self._scanner.ready(AT_ONCE)
        except OSError:
            self._report(
                gettext_noop("The folder can't be read. Skysite will catch up when it is back.")
            )
            return False
        self._report("")
        # Dated frames first, so that a copy named latest.jpg is known for one.
        for numbered in (True, False):
            self._take([each for each in ready if is_numbered(each[0].name) == numbered])
        return len(ready) == AT_ONCE

    def _report(self, trouble: str) -> None:
        if trouble != self._trouble:
            self._row.update(trouble=trouble)
            self._trouble = trouble

    def _take(self, ready: list[tuple[Found, Mark]]) -> None:
        source = self._row.select_related("project").first() if ready else None
        if source is None:
            return
        taken: dict[str, tuple[Found, Mark]] = {}

        def arrivals() -> Iterator[Arrival]:
            for found, mark in ready:
                if arrival := self._whole(found, mark):
                    taken[arrival.path] = found, mark
                    yield arrival

        refusals, good = {}, set()
        for outcome in receive(source, arrivals()):
            path = FRAGMENT.sub("", outcome.path)
            if outcome.status == Status.REFUSED:
                refusals[path] = outcome.reason
            else:
                good.add(path)
        rows = []
        for path, (found, mark) in taken.items():
            refusal = "" if path in good else refusals.get(path, "")
            self._refused_at |= {path: self._clock()} if refusal else {}
            rows.append(
                SeenFile(
                    source=source,
                    folder=printable(found.folder),
                    name=printable(found.name),
                    refusal=refusal,
                    **mark._asdict(),
                )
            )
        # After the frames themselves, so that a crash in between only has them read again.
        SeenFile.objects.bulk_create(
            rows,
            update_conflicts=True,
            unique_fields=["source", "folder", "name"],
            update_fields=["modified", "size", "refusal"],
        )
        for found, mark in taken.values():
            self._scanner.note_read(found, mark)

    def _whole(self, found: Found, mark: Mark) -> Arrival | None:
        """None if it changed while it was read, and so may be parts of two frames."""
        place = self._scanner.place_of(found)
        file: Path | bytes = place
        # Ingest names the cause of a file that can't be opened.
        with suppress(OSError):
            file = place.read_bytes() if mark.size < BATCH_BYTES else place
        with suppress(OSError):
            if mark_of(place) == mark:
                return Arrival(
                    found.path,
                    file,
                    found=True,
                    near=datetime.fromtimestamp(mark.modified // 1000 / 1e6, UTC),
                )
        return None


def _allowed(place: Path) -> bool:
    return lies_within(place, settings.FOLDER_ROOTS)

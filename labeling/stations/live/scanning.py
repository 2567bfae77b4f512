"""Finding a folder's new and changed files by looking, which also works on a network share.

The folders that changed last are looked at each time. A survey of all the others goes on beside
that, a little at a time, so that no archive holds up a new frame.
"""

import heapq
import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from labeling.ingest.arrivals import is_clutter, printable

ACTIVE_FOLDERS = 8
# In a folder with no more entries than this, every file is looked at each time.
SMALL_FOLDER = 200
# A share may not tell that a folder has changed, so a large one is listed this often anyway.
LIST_SECONDS = 3
# The survey gets this long in each round, and then rests this many times as long as it took.
SURVEY_SECONDS, SURVEY_REST, LEAST_REST_SECONDS = 0.2, 20, 5
# A picture's decoder tells whether it is whole. Other files must have been still for longer.
PICTURE = re.compile(r"\.(jpe?g|png|webp)$", re.IGNORECASE)
VIDEO = re.compile(r"\.(mp4|mkv|avi|mov|ts)$", re.IGNORECASE)
PICTURE_SECONDS, FILE_SECONDS, VIDEO_SECONDS = 0.3, 2, 30
# What cameras' software makes from the frames, and files that are still being copied.
NO_FRAME = re.compile(
    r"(^|[-_.])((video|meteors)?thumb(nail)?s?|keograms?|startrails?|meteors)([-_.\d]|$)"
    r"|^panorama_ccd|(^allsky-\d+|timelapse.*)\.(mp4|mkv|avi|mov|webm)$"
    r"|^DVRWorkDirectory$|\.(idx|part|partial|filepart|tmp|crdownload|\w+_)$|~$",
    re.IGNORECASE,
)


class Mark(NamedTuple):
    """What changes when a file does."""

    modified: int
    size: int


class Found(NamedTuple):
    # Relative to the root. It ends with a slash, or is empty.
    folder: str
    name: str

    @property
    def path(self) -> str:
        return printable(self.folder + self.name)


class Memory(Protocol):
    def recall(self, folder: str) -> dict[str, Mark]:
        """The folder's files that needn't be read again, by their printable names."""

    def forget(self, folder: str, names: list[str]) -> None: ...


@dataclass
class _Folder:
    known: dict[str, Mark]
    inner: set[str] | None = None
    entries: int = 0
    modified: int = 0
    listed_at: float = 0
    # When anything in it last changed.
    activity: int = 0
    # Its newest files, which a camera may be overwriting.
    newest: deque[str] = field(default_factory=lambda: deque(maxlen=8))


def mark_of(file: Path | os.DirEntry[str]) -> Mark:
    facts = file.stat()
    return Mark(facts.st_mtime_ns, facts.st_size)


class Scanner:
    def __init__(
        self,
        root: Path,
        memory: Memory,
        allowed: Callable[[Path], bool],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """A link is followed only to a file that is `allowed`."""
        self.root, self._memory, self._allowed, self._clock = root, memory, allowed, clock
        self._folders: dict[str, _Folder] = {}
        # With how each last looked, and since when.
        self._waiting: dict[Found, tuple[Mark, float]] = {}
        self._survey: Iterator[None] | None = None
        self._survey_at = self._survey_took = 0.0
        self._surveyed = ""

    def ready(self, most: int) -> list[tuple[Found, Mark]]:
        """Files that have stopped changing, the newest first. Raises if the root can't be read."""
        self._glance("")
        for name in [each for each in self._folders if each]:
            try:
                self._glance(name)
            except OSError:
                self._folders.pop(name, None)
        self._go_on_surveying()
        self._drop_quiet_folders()
        now, still = self._clock(), []
        due = (
            each
            for each, (_mark, since) in self._waiting.items()
            if now - since >= _patience(each.name)
        )
        for found in heapq.nlargest(most, due, key=lambda each: self._waiting[each][0]):
            before = self._waiting.pop(found)[0]
            with suppress(OSError):
                if (mark := mark_of(self.place_of(found))) == before:
                    still.append((found, mark))
                else:
                    self._waiting[found] = mark, now
        return still

    def place_of(self, found: Found) -> Path:
        return self.root / found.folder / found.name

    def note_read(self, found: Found, mark: Mark) -> None:
        self._waiting.pop(found, None)
        if folder := self._folders.get(found.folder):
            folder.known[printable(found.name)] = mark

    def _glance(self, name: str) -> None:
        folder = self._open(name)
        changed = mark_of(self.root / name).modified != folder.modified
        small = folder.entries <= SMALL_FOLDER and folder.inner is not None
        if small or changed or self._clock() > folder.listed_at + LIST_SECONDS:
            before = folder.inner
            deque(self._list(name, folder, thorough=small), maxlen=0)
            for inner in (folder.inner or set()) - before if before is not None else ():
                with suppress(OSError):
                    self._open(inner).inner = set()
                    self._glance(inner)
        for each in () if small else list(folder.newest):
            with suppress(OSError):
                self._consider(Found(name, each), mark_of(self.root / name / each), folder)

    def _open(self, name: str) -> _Folder:
        if name not in self._folders:
            self._folders[name] = _Folder(self._memory.recall(name))
        return self._folders[name]

    def _list(self, name: str, folder: _Folder, thorough: bool) -> Iterator[None]:
        """Unless it is thorough, it takes a known name for an unchanged file."""
        modified, inner, names, marks = mark_of(self.root / name).modified, set(), set(), []
        with os.scandir(self.root / name) as listing:
            for entry in listing:
                names.add(shown := printable(entry.name))
                if not thorough and (shown in folder.known or (name, entry.name) in self._waiting):
                    continue
                if shown not in folder.known and (
                    is_clutter(entry.name) or NO_FRAME.search(entry.name)
                ):
                    continue
                with suppress(OSError):
                    if entry.is_dir(follow_symlinks=False):
                        inner.add(f"{name}{entry.name}/")
                    elif entry.is_file() and (not entry.is_symlink() or self._allowed(Path(entry))):
                        marks.append((mark := mark_of(entry), entry.name))
                        self._consider(Found(name, entry.name), mark, folder)
                yield
        for mark, each in sorted(heapq.nlargest(4, marks)):
            folder.activity = max(folder.activity, mark.modified)
            if each not in folder.newest:
                folder.newest.append(each)
        folder.inner, folder.entries, folder.listed_at = inner, len(names), self._clock()
        folder.modified, folder.activity = modified, max(folder.activity, modified)
        # An unmounted share looks like an empty folder.
        if (
            thorough
            and names
            and (
                gone := [
                    each
                    for each in folder.known.keys() - names
                    if not (self.root / name / each).exists()
                ]
            )
        ):
            self._memory.forget(name, gone)
            for each in gone:
                del folder.known[each]

    def _consider(self, found: Found, mark: Mark, folder: _Folder) -> None:
        unchanged = found in self._waiting and self._waiting[found][0] == mark
        if mark.size and not unchanged and folder.known.get(printable(found.name)) != mark:
            self._waiting[found] = mark, self._clock()

    def _go_on_surveying(self) -> None:
        if self._survey is None and self._clock() >= self._survey_at:
            self._survey, self._survey_took = self._walk(""), 0
        if survey := self._survey:
            started, self._survey = time.monotonic(), None
            for _step in survey:
                if time.monotonic() > started + SURVEY_SECONDS:
                    self._survey = survey
                    break
            self._survey_took += time.monotonic() - started
            self._survey_at = self._clock() + max(
                SURVEY_REST * self._survey_took, LEAST_REST_SECONDS
            )

    def _walk(self, name: str) -> Iterator[None]:
        """Backwards, since folders are mostly named for their days."""
        self._surveyed = name
        folder = self._open(name)
        folder.known = self._memory.recall(name)
        with suppress(OSError):
            yield from self._list(name, folder, thorough=True)
        for inner in sorted(folder.inner or (), reverse=True):
            yield
            yield from self._walk(inner)

    def _drop_quiet_folders(self) -> None:
        active = heapq.nlargest(
            ACTIVE_FOLDERS, self._folders, key=lambda n: self._folders[n].activity
        )
        kept = [*active, self._surveyed]
        self._folders = {
            name: each
            for name, each in self._folders.items()
            if any(k.startswith(name) for k in kept)
        }


def _patience(name: str) -> float:
    return (
        PICTURE_SECONDS
        if PICTURE.search(name)
        else VIDEO_SECONDS
        if VIDEO.search(name)
        else FILE_SECONDS
    )

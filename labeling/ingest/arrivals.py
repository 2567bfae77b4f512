"""What goes into ingest, and what comes out for each file."""

import io
import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import IO

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from labeling.errors import RefusedError

CLUTTER = {"__macosx", "@eadir", "$recycle.bin", "thumbs.db", "desktop.ini"}
# What is added to a file's path to name one of its frames or sweeps.
FRAGMENT = re.compile(r"#(t|el)=-?[\d.]+$")
ARCHIVE_SUFFIX = re.compile(r"\.(zip|tgz|tar(\.\w+)?)$", re.IGNORECASE)


@dataclass(frozen=True)
class Provenance:
    """What a picture was in the project that exported it."""

    sha256: str
    source: str
    captured_at: datetime | None


@dataclass(frozen=True)
class Arrival:
    # As the user gave it. It is never used to name a stored file.
    path: str
    # What came out of an archive or a video is in memory.
    file: Path | bytes
    # Found in a folder or an archive, and not named by the user.
    found: bool = False
    # The time of a video's frame.
    taken: datetime | None = None
    provenance: Provenance | None = None
    # When a live frame was written or sent. That is its time, if it has none of its own.
    near: datetime | None = None
    # The name of the directory or archive that `path` is relative to, where that is known.
    root_name: str = ""

    def get_root_name(self) -> str:
        """Return the `root_name` of this file or, if it is an archive, of the files in it."""
        is_root = not self.found and ARCHIVE_SUFFIX.search(self.path)
        return ARCHIVE_SUFFIX.sub("", self.path) if is_root else self.root_name

    def get_member_path(self, member_name: str) -> str:
        """Return the path of a file in this archive."""
        prefix = f"{self.path}/" if self.found else ""
        return prefix + member_name.replace("\\", "/").removeprefix("./")

    def open(self) -> IO[bytes]:
        if isinstance(self.file, bytes):
            return io.BytesIO(self.file)
        mode = self.file.stat().st_mode
        if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):
            raise RefusedError(_("It is a pipe or a device, not a file."))
        return self.file.open("rb")

    @property
    def size(self) -> int:
        return len(self.file) if isinstance(self.file, bytes) else self.file.stat().st_size

    @property
    def suffix(self) -> str:
        return f".{self.path.rpartition('.')[2].lower()}"


class Status(models.TextChoices):
    ADDED = "added", pgettext_lazy("an outcome", "Added")
    DUPLICATE = "duplicate", gettext_lazy("Already here")
    SKIPPED = "skipped", pgettext_lazy("an outcome", "Skipped")
    REFUSED = "refused", gettext_lazy("Refused")
    THINNED = "thinned", gettext_lazy("Thinned out")
    # These are for labels.
    DISPUTED = "disputed", gettext_lazy("Sent to review")
    AMBIGUOUS = "ambiguous", gettext_lazy("Ambiguous")
    UNMATCHED = "unmatched", gettext_lazy("No such image")


@dataclass(frozen=True)
class Outcome:
    path: str
    status: Status
    image_id: int | None = None
    reason: str = ""
    # The image's side of the split, and the side that the user supplied for this file.
    side: str = field(default="", compare=False)
    supplied_side: str = field(default="", compare=False)

    def to_row(self) -> tuple[str, str, int | None, str]:
        """Return its line in an import's report."""
        return self.path, self.status, self.image_id, self.reason


def is_clutter(path: str) -> bool:
    """Hidden files, and what operating systems and file servers leave among pictures."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in (".", "..")]
    return any(part.startswith(".") or part.lower() in CLUTTER for part in parts)


def walk(
    places: Iterable[Path], *, within: Sequence[Path] = (), start: str = ""
) -> Iterator[Arrival]:
    """Each file given, and each file under each folder given, named relative to that folder.

    Links that lead out of the folders `within` aren't followed. Paths before `start` are left out.
    """
    for place in places:
        if place.is_dir():
            root_name = printable(Path(os.path.abspath(place)).name)  # noqa: PTH100
            for arrival in _walk_folder(place, "", frozenset(), within, start.split("/")):
                yield replace(arrival, root_name=root_name)
        else:
            yield Arrival(printable(place.name), place)


def lies_within(place: Path, roots: Sequence[Path]) -> bool:
    real = Path(os.path.realpath(place))
    return any(real.is_relative_to(root.resolve()) for root in roots)


def _walk_folder(
    folder: Path, prefix: str, above: frozenset[Path], within: Sequence[Path], start: list[str]
) -> Iterator[Arrival]:
    real = folder.resolve()
    if real in above:
        return
    first, *further = start or [""]
    try:
        with os.scandir(folder) as listing:
            entries = sorted(map(_entry, listing))
    except OSError:
        # Reading it as a file fails too, and that names the cause.
        yield Arrival(prefix or printable(folder.name), folder, found=True)
        return
    for shown, name, is_folder, is_link in entries:
        if shown < first or is_clutter(name):
            continue
        if is_link and within and not lies_within(folder / name, within):
            continue
        if is_folder:
            rest = further if shown == first else []
            yield from _walk_folder(
                folder / name, f"{prefix}{shown}/", above | {real}, within, rest
            )
        else:
            yield Arrival(prefix + shown, folder / name, found=True)


def _entry(entry: os.DirEntry[str]) -> tuple[str, str, bool, bool]:
    # Path's test is the one that takes a link to itself for a file.
    is_folder = Path(entry).is_dir() if entry.is_symlink() else entry.is_dir()
    return printable(entry.name), entry.name, is_folder, entry.is_symlink()


def printable(name: str) -> str:
    """Spell out bytes that aren't UTF-8, which no database can store."""
    return name if name.isascii() else os.fsencode(name).decode("utf-8", "backslashreplace")

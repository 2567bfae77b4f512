"""Opening the files that hold many: archives and videos."""

import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import IO

from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.formats import compression, limits, video
from labeling.formats.errors import TooManyBytesError
from labeling.formats.signatures import Family, Signature
from labeling.ingest import archives, manifests
from labeling.ingest.archives import Allowance, Member
from labeling.ingest.arrivals import Arrival, Outcome, Provenance, Status, is_clutter
from labeling.ingest.capture_time import Clock
from labeling.ingest.reasons import FAULTS, refused

MAX_PATH_LENGTH = 1024
MAX_DEPTH = 3
FRAME_SECONDS = 10
# These aren't opened here, so that a thinned archive on a slow share is hardly touched.
PICTURES = {".avif", ".bmp", ".gif", ".heic", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
# Documents that are zips inside.
OFFICE = {".docx", ".npz", ".ods", ".odt", ".pptx", ".xlsm", ".xlsx"}
# Allsky keeps a small copy of each frame, under the same name.
THUMBNAIL = re.compile(r"(^|/)thumbnails/image-\d{14}\.\w+$")

# One file that may be a picture or a radar volume, or what became of one already.
Piece = Arrival | Outcome


@dataclass(frozen=True)
class Unpacker:
    clock: Clock = Clock()  # noqa: RUF009
    # Seconds between a video's frames.
    every: float | None = None

    def unpack(self, arrival: Arrival) -> Iterator[Piece]:
        """Yield the `pieces` of a file that the user gave, each with its `root_name`."""
        root_name = arrival.get_root_name()
        for piece in self.pieces(arrival):
            if isinstance(piece, Arrival) and piece.root_name != root_name:
                piece = replace(piece, root_name=root_name)
            yield piece

    def pieces(
        self, arrival: Arrival, depth: int = 0, allowance: Allowance | None = None
    ) -> Generator[Piece]:
        if outcome := _by_name(arrival.path):
            yield outcome
            return
        try:
            if (signature := holder_of(arrival)) is None:
                yield arrival
                return
            with arrival.open() as file:
                if signature.family == Family.VIDEO:
                    yield from self._frames(arrival, file, signature.name)
                    return
                if depth == MAX_DEPTH:
                    message = _("Archives may lie %(n)s deep in each other. Unpack this one.")
                    raise RefusedError(message % {"n": MAX_DEPTH})
                allowance = allowance or Allowance(arrival.size)
                empty = True
                exported = manifests.provenances(file) if signature.name == "zip" else {}
                for member in archives.members(file, signature.name, allowance):
                    empty = False
                    path = arrival.get_member_path(member.name)
                    yield from self._member(
                        member, path, depth + 1, allowance, exported.get(member.name)
                    )
                if empty:
                    raise RefusedError(_("The archive is empty."))
        except FAULTS as error:
            yield refused(arrival.path, error)

    def _member(
        self, member: Member, path: str, depth: int, allowance: Allowance, was: Provenance | None
    ) -> Iterator[Piece]:
        try:
            if outcome := _by_name(path):
                yield outcome
            elif member.read is None:
                yield Outcome(path, Status.SKIPPED, reason=_("A link or a device, not a file."))
            elif member.size > limits.MAX_FILE_BYTES:
                raise TooManyBytesError
            else:
                inner = Arrival(path, member.read(), True, was.captured_at if was else None, was)
                yield from self.pieces(inner, depth, allowance)
        except FAULTS as error:
            yield refused(path, error)

    def _frames(self, arrival: Arrival, file: IO[bytes], container: str) -> Iterator[Arrival]:
        with video.opened(file, container) as clip:
            start = self.clock.of_clip(arrival.path, clip.created)
            for seconds, jpeg in clip.frames(self.every or FRAME_SECONDS):
                taken = start and start + timedelta(seconds=seconds)
                yield Arrival(f"{arrival.path}#t={seconds:.10g}", jpeg, found=True, taken=taken)


def holder_of(arrival: Arrival) -> Signature | None:
    """What kind of archive or video it is, if it is one."""
    if arrival.suffix in PICTURES | OFFICE:
        return None
    with arrival.open() as file:
        signature = compression.sniff(file)
        if signature.name == "tar":
            return None if archives.is_radar_volume(file) else signature
        plain = compression.stream(file) is file
    return signature if plain and signature.family in (Family.ARCHIVE, Family.VIDEO) else None


def _by_name(path: str) -> Outcome | None:
    if "\0" in path or not 0 < len(path) <= MAX_PATH_LENGTH:
        reason = _("A path must be 1 to %(n)s characters of text.") % {"n": MAX_PATH_LENGTH}
        return Outcome(path[:MAX_PATH_LENGTH].replace("\0", "\\0"), Status.REFUSED, reason=reason)
    if is_clutter(path):
        return Outcome(path, Status.SKIPPED, reason=_("A hidden or system file."))
    if THUMBNAIL.search(path):
        return Outcome(path, Status.SKIPPED, reason=_("A camera's small copy of a frame."))
    return None

"""Reading one file: its whole pictures, or the reason why it has none."""

import io
from dataclasses import dataclass, replace
from datetime import datetime

from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.formats import compression, limits, pictures, radar
from labeling.formats.errors import TooManyBytesError, UnknownFormatError
from labeling.formats.signatures import Family
from labeling.ingest.arrivals import Arrival, Outcome, Status
from labeling.ingest.capture_time import Clock
from labeling.ingest.reasons import FAULTS, refused
from labeling.ingest.unpacking import OFFICE, Piece

# Files that lie beside pictures and never claimed to be one.
NOTES = OFFICE | {
    *(".cfg", ".csv", ".dat", ".doc", ".htm", ".html", ".ini", ".json", ".jsonl", ".log"),
    *(".md", ".pdf", ".tsv", ".txt", ".xls", ".xml", ".xmp", ".yaml", ".yml"),
}


@dataclass(frozen=True)
class Reading:
    path: str
    # The picture's file.
    content: bytes
    picture: pictures.Picture
    # Where the picture was drawn from a radar volume: which sweep it is, and the volume's file.
    sweep: radar.Sweep | None = None
    volume: bytes = b""

    def get_capture_time(self, arrival: Arrival, clock: Clock) -> datetime | None:
        """Return when the picture was taken, by the first of its sources of time that has one."""
        return (
            arrival.taken
            or (self.sweep.time if self.sweep else None)
            or replace(clock, near=arrival.near).of_picture(arrival.path, self.picture.stamp)
            or arrival.near
        )

    @property
    def note(self) -> str:
        """What the person might have expected besides."""
        if self.sweep and self.sweep.missing:
            return _("The volume has no sweep at: %(angles)s.") % {
                "angles": ", ".join(f"{each:g}" for each in self.sweep.missing)
            }
        return _("Only its first page or frame was taken.") if self.picture.has_more else ""


def read(
    piece: Piece, at_least: int = pictures.SMALL_SIDE, elevations: radar.Wanted | None = None
) -> list[Reading] | Outcome:
    if isinstance(piece, Outcome):
        return piece
    try:
        return _read(piece, at_least, elevations or {})
    except FAULTS as error:
        if isinstance(error, UnknownFormatError) and piece.suffix in NOTES:
            return Outcome(piece.path, Status.SKIPPED, reason=_("A document, not a picture."))
        if isinstance(error, UnknownFormatError) and not piece.size:
            return Outcome(piece.path, Status.REFUSED, reason=_("The file is empty."))
        return refused(piece.path, error)


def _read(arrival: Arrival, at_least: int, elevations: radar.Wanted) -> list[Reading]:
    with arrival.open() as opened:
        if arrival.size > limits.MAX_FILE_BYTES:
            raise TooManyBytesError
        content = opened.read()
    file = io.BytesIO(content)
    signature = compression.sniff(file)
    # The only tar that isn't unpacked is a DataMet radar's.
    if signature.family == Family.RADAR or signature.name == "tar":
        kind = "datamet" if signature.name == "tar" else signature.name
        return [
            Reading(
                path=f"{arrival.path}#el={sweep.elevation:g}" if sweep.asked else arrival.path,
                content=sweep.png,
                picture=pictures.decode(io.BytesIO(sweep.png)),
                sweep=sweep,
                volume=content,
            )
            for sweep in radar.read_sweeps(file, kind, elevations)
        ]
    if signature.family == Family.CINRAD:
        raise RefusedError(
            _(
                "This is a CINRAD volume, which Skysite can't read. Convert it to CfRadial first, "
                "for example with the Python package pycwr."
            )
        )
    if signature.family == Family.OTHER_ARCHIVE:
        raise RefusedError(_("Of archives, Skysite reads zip and tar. Unpack this one first."))
    if signature.family != Family.PICTURE and arrival.suffix not in OFFICE:
        raise RefusedError(_("This is an archive or a video under another name. Rename it."))
    return [Reading(arrival.path, content, pictures.decode(file, at_least=at_least))]

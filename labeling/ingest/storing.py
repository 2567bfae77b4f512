"""Putting a file's pictures in the file store, and describing them in rows that aren't saved."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import translation
from django.utils.translation import gettext as _

from labeling import files
from labeling.errors import StoreError
from labeling.files import Rendition
from labeling.formats import radar
from labeling.ingest.arrivals import Arrival, Outcome
from labeling.ingest.capture_time import Clock
from labeling.ingest.likeness import perceptual_hash
from labeling.ingest.reading import Reading, read
from labeling.ingest.unpacking import Piece
from labeling.models import Image, Project, Source
from labeling.splits.supplied import SplitRule


@dataclass(frozen=True)
class Stored:
    image: Image
    # What the file itself says of where it was made.
    site: str
    position: tuple[float, float] | None
    note: str


@dataclass(frozen=True)
class Storer:
    """It doesn't use the database, so threads may call it."""

    project: Project
    source: Source | None
    clock: Clock
    elevations: radar.Wanted
    began: datetime
    in_place: bool
    language: str
    split_rule: SplitRule

    def store(self, piece: Piece) -> list[Stored] | Outcome:
        with translation.override(self.language):
            readings = read(piece, elevations=self.elevations)
            if isinstance(readings, Outcome):
                return readings
            assert isinstance(piece, Arrival)
            try:
                return [self._store(piece, reading) for reading in readings]
            except OSError as error:
                reason = _("The server couldn't store the file: %(cause)s.")
                raise StoreError(reason % {"cause": error.strerror}) from error

    def _store(self, arrival: Arrival, reading: Reading) -> Stored:
        picture, sweep = reading.picture, reading.sweep
        image = Image(
            project=self.project,
            source=self.source,
            path=reading.path,
            sha256=hashlib.sha256(reading.content).hexdigest(),
            volume=hashlib.sha256(reading.volume).hexdigest() if sweep else "",
            location=_location(arrival.file) if self.in_place else "",
            perceptual_hash=perceptual_hash(picture.pixels),
            browser_type=picture.browser_type,
            width=picture.width,
            height=picture.height,
            size=len(reading.volume or reading.content),
            captured_at=reading.get_capture_time(arrival, self.clock),
            created_at=self.began,
            side=self.split_rule.get_side(arrival.path, arrival.root_name),
        )
        if sweep and not image.location:
            self._keep(image.volume, reading.volume)
        fresh = (sweep or not image.location) and self._keep(image.sha256, reading.content)
        thumbnail = files.stored_name(self.project, image.sha256, Rendition.THUMBNAIL)
        needed = not files.serves_as(image, Rendition.THUMBNAIL)
        if needed and (fresh or not default_storage.exists(thumbnail)):
            files.save_rendition(self.project, image.sha256, Rendition.THUMBNAIL, picture.pixels)
        site = sweep.site if sweep else arrival.provenance.source if arrival.provenance else ""
        return Stored(image, site, (sweep or picture).position, reading.note)

    def _keep(self, sha256: str, content: bytes) -> bool:
        """Say whether it was written. Sending a file again mends a copy that was cut short."""
        name = files.stored_name(self.project, sha256, Rendition.ORIGINAL)
        if default_storage.exists(name) and default_storage.size(name) == len(content):
            return False
        default_storage.save(name, ContentFile(content))
        return True


def _location(file: Path | bytes) -> str:
    """What came out of an archive has no place of its own, and a database stores only text."""
    location = "" if isinstance(file, bytes) else str(file.absolute())
    return location if location.encode(errors="replace").decode() == location else ""

"""Trying a picture that isn't in the project."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

from inference import errands, framing, registry
from inference.apps import TRY
from inference.models import Errand
from inference.opinions import Opinion, PictureClassifier
from labeling import files
from labeling.errors import RefusedError
from labeling.exposures import record_file_exposure
from labeling.files import Rendition
from labeling.ingest.arrivals import Arrival, Outcome
from labeling.ingest.reading import Reading, read
from labeling.ingest.unpacking import Unpacker
from labeling.jobs.run import Run
from labeling.regions import Region, region_for
from labeling.visibility import Viewer


@dataclass(frozen=True)
class Tried:
    path: str
    opinion: Opinion
    thumbnail: bytes


def read_or_refuse(arrival: Arrival) -> Reading:
    """Of a video that is the first frame, and of an archive the first file."""
    with closing(Unpacker().pieces(arrival)) as pieces:
        readings = read(next(pieces))
    if isinstance(readings, Outcome):
        raise RefusedError(f"{readings.path}: {readings.reason}")
    return readings[0]


def about(region: Region | None) -> dict[str, Any]:
    """For an errand's question."""
    return {"region": region and vars(region)}


def region_in(errand: Errand) -> Region | None:
    return Region(**given) if (given := errand.question["region"]) else None


def try_picture(*, viewer: Viewer, arrival: Arrival, source: str = "") -> Tried:
    """Classify one picture with the model in charge. Nothing of it is kept."""
    project = viewer.project
    registry.find(project, None)
    reading = read_or_refuse(arrival)
    with errands.answered(
        project, TRY, about(region := region_for(project, source)), reading.content
    ) as errand:
        opinion = Opinion(**errand.answer)
    record_file_exposure(project, viewer.user, reading.content)
    return Tried(
        arrival.path,
        opinion,
        files.encode(framing.cut(reading.picture.pixels, region), Rendition.THUMBNAIL),
    )


def answer_all(run: Run) -> None:
    """With no picture waiting, this only loads the network, so that the first one is quick."""
    if version := registry.in_charge(run.project):
        PictureClassifier(version, None)
    errands.answer_all(run, _classify)


def _classify(errand: Errand) -> dict[str, Any]:
    classifier = PictureClassifier(registry.find(errand.project, None), region_in(errand))
    return vars(classifier.classify([classifier.prepare(registry.read(errand.file))])[0])

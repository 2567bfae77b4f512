"""Classifying files that aren't in the project, in this process."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import batched, chain

from inference.classifier import CHUNK
from inference.models import ModelVersion
from inference.opinions import Opinion, PictureClassifier, PreparedPicture
from inference.overlap import THREADS, overlapped
from labeling.ingest.arrivals import Arrival, Outcome
from labeling.ingest.capture_time import Clock
from labeling.ingest.reading import Reading, read
from labeling.ingest.sources import clock_of, wanted_elevations
from labeling.ingest.unpacking import Piece, Unpacker
from labeling.regions import region_for


def predict[Description](
    version: ModelVersion,
    arrivals: Iterable[Arrival],
    describe: Callable[[Arrival, Reading], Description],
    source_name: str = "",
) -> Iterator[tuple[Description, Opinion] | Outcome]:
    """Return, in order, each picture's description and opinion, or why a file isn't a picture.

    `describe` runs in other threads, and takes what the caller needs from a decoded file.
    """
    project = version.project
    classifier = PictureClassifier(version, region_for(project, source_name))
    source = project.sources.filter(name=source_name).first()
    elevations = wanted_elevations(project, source)

    def prepare(piece: Piece) -> list[tuple[Description, PreparedPicture] | Outcome]:
        readings = read(piece, classifier.decode_side, elevations)
        if isinstance(readings, Outcome):
            return [readings]
        assert isinstance(piece, Arrival)
        return [
            (describe(piece, each), classifier.prepare(each.content, each.picture.pixels))
            for each in readings
        ]

    def classify(chunk: Iterable[Piece]) -> list[tuple[Description, Opinion] | Outcome]:
        with ThreadPoolExecutor(THREADS) as pool:
            results = list(chain.from_iterable(pool.map(prepare, chunk)))
        ready = [each[1] for each in results if not isinstance(each, Outcome)]
        opinions = iter(classifier.classify(ready) if ready else [])
        return [
            each if isinstance(each, Outcome) else (each[0], next(opinions)) for each in results
        ]

    unpacker = Unpacker(clock_of(source) if source else Clock())
    chunks = batched(chain.from_iterable(map(unpacker.unpack, arrivals)), CHUNK)
    return (result for _chunk, results in overlapped(classify, chunks) for result in results)

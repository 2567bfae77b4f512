"""Preparing a project's stored images for a model, and ranking its answers."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
from django.utils.translation import gettext_noop

from inference import framing
from inference.blueprint import Pixels, Preprocessing
from inference.head import Floats
from inference.overlap import THREADS
from labeling import files
from labeling.formats.errors import FormatError
from labeling.jobs.run import JobError
from labeling.models import Image, Project
from labeling.regions import Regions, regions_of

# Pictures that are decoded, and then shown to a network, together.
CHUNK = 32
# With this many files unreadable, the store itself is at fault and trying more is no use.
MAX_UNREADABLE = 500


def ranked(classes: Sequence[str], probabilities: Floats) -> list[list[tuple[str, float]]]:
    """For each row, every class, likeliest first."""
    order = np.argsort(-probabilities, axis=1, kind="stable")
    best = np.take_along_axis(probabilities, order, axis=1).astype(float).round(4)
    return [
        [(classes[column], value) for column, value in zip(columns, values, strict=True)]
        for columns, values in zip(order.tolist(), best.tolist(), strict=True)
    ]


@dataclass
class Reader:
    """Prepares stored images for a network, and remembers those that it couldn't read."""

    project: Project
    preprocessing: Preprocessing
    regions: Regions
    unreadable: dict[int, str] = field(default_factory=dict)

    @classmethod
    def of(cls, project: Project, preprocessing: Preprocessing) -> "Reader":
        return cls(project, preprocessing, regions_of(project))

    def prepare(self, images: Sequence[Image]) -> dict[int, Pixels]:
        """It doesn't ask the database, so threads may call it."""
        images = [each for each in images if not each.crashes]
        with ThreadPoolExecutor(THREADS) as pool:
            results = list(zip(images, pool.map(self._prepare, images), strict=True))
        if len(self.unreadable) >= MAX_UNREADABLE:
            self.complain()
        return {image.pk: pixels for image, pixels in results if pixels is not None}

    def complain(self) -> None:
        """Fail the job, if any file couldn't be read."""
        if self.unreadable:
            text = gettext_noop(
                "%(count)s stored files can't be read, such as %(example)s. "
                "Check the disk, or upload them again."
            )
            example = next(iter(self.unreadable.values()))
            raise JobError(text, count=len(self.unreadable), example=example)

    def _prepare(self, image: Image) -> Pixels | None:
        try:
            with files.open_picture(self.project, image) as file:
                return framing.prepare(
                    file, self.preprocessing, self.regions.get(image.source_id or 0)
                )
        except (OSError, FormatError) as error:
            cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
            self.unreadable[image.pk] = f"{image.path}: {cause}"
            return None

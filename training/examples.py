"""The labels that a model may learn from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

from django.db.models import QuerySet

from inference import vectors
from inference.backbone.parts import BACKBONES
from inference.head import Space
from labeling.models import Project, Side, Source, Verdict

# How many of the training side's images, labelled or not, set the scale of each dimension.
SPACE_SAMPLE = 2000
SCATTER = 2654435761
# With fewer days than this, too little is left to fit on once one is left out.
MIN_CROSS_VALIDATION_UNITS = 5

# An image's id, its class key, its unit, and its source's id or 0.
type ExampleRow = tuple[int, str, int, int]


@dataclass(frozen=True)
class Examples:
    """Labelled images, in order of id."""

    image_ids: list[int]
    labels: list[str]
    # Images with the same number aren't independent; see `get_unit`.
    groups: list[int]
    # A source's id, or 0.
    sources: list[int]

    def sample(self, most: int) -> Self:
        """At random, yet a smaller sample lies within a larger, and new labels change it little."""
        if len(self.labels) <= most:
            return self
        rows = zip(self.image_ids, self.labels, self.groups, self.sources, strict=True)
        # Multiplying by 2^32 over the golden ratio scatters consecutive ids (Knuth).
        chosen = sorted(rows, key=lambda row: row[0] * SCATTER % 2**32)[:most]
        image_ids, labels, groups, sources = to_columns(chosen)
        return replace(self, image_ids=image_ids, labels=labels, groups=groups, sources=sources)


def to_columns(rows: Iterable[ExampleRow]) -> tuple[list[int], list[str], list[int], list[int]]:
    """Return the fields of `Examples` for `rows`."""
    ordered = sorted(rows)
    ids, labels = [row[0] for row in ordered], [row[1] for row in ordered]
    return ids, labels, [row[2] for row in ordered], [row[3] for row in ordered]


def get_unit(group_id: int, day: date | None) -> int:
    """Return an image's unit of independence: its day, as a negative number, or else its group."""
    return -day.toordinal() if day else group_id


def examples_of(verdicts: QuerySet[Verdict], *, by_day: bool = True) -> Examples:
    """Return the labels of `verdicts`, grouped by day if `by_day` and there are enough days."""
    columns = ("image", "label__key", "image__group", "image__source", "image__day")
    rows = list(verdicts.values_list(*columns))
    units = [get_unit(row[2], row[4]) for row in rows]
    if not by_day or len(set(units)) < MIN_CROSS_VALIDATION_UNITS:
        units = [row[2] for row in rows]
    pairs = zip(rows, units, strict=True)
    return Examples(*to_columns((row[0], row[1], unit, row[3] or 0) for row, unit in pairs))


def get_usable_verdicts(project: Project) -> QuerySet[Verdict]:
    """Return the verdicts of classes in use, without those that a model gave."""
    return project.verdicts.filter(label__retired_at=None).exclude(basis=Verdict.Basis.AUTO)


def training_verdicts(project: Project) -> QuerySet[Verdict]:
    return get_usable_verdicts(project).filter(image__side=Side.TRAIN)


def training_examples(project: Project, backbone: str) -> Examples:
    """Those that have their vectors."""
    return examples_of(training_verdicts(project).filter(vectors.embedded("image", backbone)))


def space_of(project: Project, backbone: str, without: Source | None = None) -> Space:
    # Hashes are in random order, so this is a fair sample, and the same one each time.
    read = project.images.filter(vectors.embedded("pk", backbone), side=Side.TRAIN)
    read = read.exclude(source=without) if without else read
    sample = list(read.order_by("sha256").values_list("pk", flat=True)[:SPACE_SAMPLE])
    return Space.around(vectors.load(sample, backbone), BACKBONES[backbone])

"""The labels that a model is scored on: blind ones, independent of the training images."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple, Self

from django.db.models import Q, QuerySet

from inference import vectors
from labeling import exposures
from labeling.classes import ClassFinder
from labeling.models import Image, Project, Side, Source
from labeling.splits.days import TrainingDays, compute_day_spans
from labeling.splits.sampling import MIN_TEST_LABELS, MIN_TEST_UNITS
from training.examples import Examples, get_unit, get_usable_verdicts, to_columns, training_verdicts

# A sample of so many test labels gives an accuracy to within a point.
MOST_SCORED = 10_000
IMAGE_COLUMNS = ("group", "source", "day", "captured_at", "split_supplied", "duplicate_in_training")


class LabelledImage(NamedTuple):
    """An image's id and class key, and then IMAGE_COLUMNS."""

    id: int
    label: str
    group: int
    source: int | None
    day: date | None
    time: datetime | None
    split_supplied: bool
    duplicate_in_training: bool

    @property
    def unit(self) -> int:
        return get_unit(self.group, self.day)

    def is_independent(self, training: TrainingDays) -> bool:
        return not (self.duplicate_in_training or training.covers(self.day, self.time))


@dataclass(frozen=True)
class Overlap:
    """How a scoring set relates to the training images."""

    # Among the labels that are scored.
    shared_days: int = 0
    near_duplicates: int = 0
    # Blind labels that aren't scored, because training overlaps them.
    excluded_labels: int = 0
    # Those that it doesn't overlap, and their days or groups.
    independent_labels: int = 0
    independent_units: int = 0
    # The user chose these images, so they are scored whole.
    is_supplied: bool = False
    has_days: bool = False


@dataclass(frozen=True)
class ScoringSet(Examples):
    overlap: Overlap = Overlap()
    # How many labels it had before any sampling.
    total_count: int = 0
    # Images that are scored on an earlier label; see `labeling.exposures`.
    relabelled_ids: list[int] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"overlap": asdict(self.overlap)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        fields: dict[str, Any] = data | {"overlap": Overlap(**data["overlap"])}
        return cls(**fields)


def load_test_set(project: Project, backbone: str = "") -> ScoringSet:
    """Return the project's test labels. With `backbone`, only those that it has embedded."""
    images, relabelled_ids = load_test_labels(project, backbone)
    return build_scoring_set(images, TrainingDays.load(project), relabelled_ids)


def load_test_labels(project: Project, backbone: str = "") -> tuple[list[LabelledImage], list[int]]:
    """Return every blind test label, independent or not, and the ids of the relabelled images."""
    condition = Q(image__side=Side.TEST) & Q(
        vectors.embedded("image", backbone) if backbone else Q()
    )
    return _load_blind_labels(project, condition)


def load_held_out_set(project: Project, source: Source | None, backbone: str = "") -> ScoringSet:
    """Return the labels of `source`, of either side, for a model that learnt from the others."""
    if source is None:
        return ScoringSet([], [], [], [])
    condition = Q(image__source=source) & Q(
        vectors.embedded("image", backbone) if backbone else Q()
    )
    images, relabelled_ids = _load_blind_labels(project, condition)
    others = training_verdicts(project).exclude(image__source=source)
    trained = Image.objects.filter(pk__in=others.values("image"))
    trained_groups = set(trained.filter(day=None).values_list("group", flat=True))
    images = [
        image._replace(
            split_supplied=False,
            duplicate_in_training=image.duplicate_in_training or image.group in trained_groups,
        )
        for image in images
    ]
    return build_scoring_set(images, TrainingDays(compute_day_spans(trained)), relabelled_ids)


def build_scoring_set(
    images: Sequence[LabelledImage], training: TrainingDays, relabelled_ids: Collection[int] = ()
) -> ScoringSet:
    """Keep the images that are independent of `training`, and those whose side the user supplied.

    Where those are too few, it keeps all, in their stored groups, for a provisional score.
    """
    independent = {image.id: image.unit for image in images if image.is_independent(training)}
    scored = [image for image in images if image.split_supplied or image.id in independent]
    is_supplied = any(image.split_supplied for image in scored)
    units = [image.unit for image in scored]
    has_enough = len(set(units)) >= MIN_TEST_UNITS and len(scored) >= MIN_TEST_LABELS
    if len(scored) < len(images) and not (has_enough or is_supplied):
        scored, units = list(images), [image.group for image in images]
    shared = [image for image in scored if image.id not in independent]
    overlap = Overlap(
        shared_days=len({image.day for image in shared if training.covers(image.day, image.time)}),
        near_duplicates=sum(image.duplicate_in_training for image in shared),
        excluded_labels=len(images) - len(scored),
        independent_labels=len(independent),
        independent_units=len(set(independent.values())),
        is_supplied=is_supplied,
        has_days=2 * sum(image.day is not None for image in scored) > len(scored),
    )
    pairs = zip(scored, units, strict=True)
    columns = to_columns((image.id, image.label, unit, image.source or 0) for image, unit in pairs)
    return ScoringSet(*columns, overlap, len(scored), sorted({*relabelled_ids} & {*columns[0]}))


def load_labelled_images(
    rows: QuerySet[Any], label_field: str = "label"
) -> Iterable[LabelledImage]:
    """Read `rows`, which have an `image` and a class in `label_field`."""
    columns = ("image", f"{label_field}__key", *(f"image__{name}" for name in IMAGE_COLUMNS))
    return map(LabelledImage._make, rows.values_list(*columns))


def _load_blind_labels(project: Project, condition: Q) -> tuple[list[LabelledImage], list[int]]:
    """A label given with a model's opinion in view leans towards it, and would flatter it."""
    verdicts = get_usable_verdicts(project).filter(
        condition, exposures.build_scored_filter(project)
    )
    images = list(load_labelled_images(verdicts))
    earlier = load_labelled_images(
        exposures.find_relabelled(project).filter(condition), "blind_label"
    )
    if not (relabelled := {image.id: image for image in earlier}):
        return images, []
    finder = ClassFinder(project)
    for image in relabelled.values():
        if (label := finder.final(finder.find(image.label))).in_use:
            images.append(image._replace(label=label.key))
    return images, list(relabelled)

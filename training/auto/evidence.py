"""The test labels on which auto-accept decides, with a frozen model's probabilities for them."""

from collections import Counter

import numpy as np

from inference import vectors
from inference.head import Floats, Head
from inference.recall import probabilities
from labeling.models import Image, Project, Side
from labeling.splits.days import TrainingDays
from training.auto.thresholds import Evidence, Promise
from training.examples import get_usable_verdicts
from training.models import Acceptance
from training.scoring_sets import (
    IMAGE_COLUMNS,
    LabelledImage,
    load_labelled_images,
    load_test_labels,
)

NO_CLASS = ""


class Judge:
    """A frozen model, with a column for each class of the project, and the test labels of now."""

    def __init__(
        self, project: Project, head: Head, legacy_test_ids: list[int] | None = None
    ) -> None:
        """`legacy_test_ids` is the field of `Acceptance`."""
        self.head = head
        others = [each.key for each in project.classes.all() if each.key not in head.classes]
        self.keys = [*head.classes, *others, NO_CLASS]
        tests = project.images.filter(vectors.embedded("pk", head.backbone), side=Side.TEST)
        rows = tests.order_by("lot").values_list("pk", *IMAGE_COLUMNS)
        images = [LabelledImage(pk, NO_CLASS, *columns) for pk, *columns in rows]
        labelled, _relabelled_ids = load_test_labels(project, head.backbone)
        if legacy_test_ids is None:
            training = TrainingDays.load(project)
            units = {each.id: each.unit for each in images if each.is_independent(training)}
        else:
            units = {each.id: each.group for each in images}
            verdicts = get_usable_verdicts(project).filter(image__in=legacy_test_ids)
            labelled = [*load_labelled_images(verdicts), *labelled]
        truths = {each.id: each.label for each in labelled}
        self.blind_label_count = len(truths.keys() & units.keys())
        # The waiting images include unusable and disputable ones too, and no class is right there.
        unlabelled = tests.filter(state__in=[Image.State.UNUSABLE, Image.State.REVIEW])
        truths |= dict.fromkeys(unlabelled.values_list("pk", flat=True), NO_CLASS)
        self.image_ids = [each.id for each in images if each.id in truths and each.id in units]
        # The highest lot, since the lowest are audited, and so have better labels than the rest.
        chosen = {units[pk]: index for index, pk in enumerate(self.image_ids)}
        alone = np.isin(np.arange(len(self.image_ids)), list(chosen.values()))
        truth = np.array([self.keys.index(truths[pk]) for pk in self.image_ids], dtype=int)
        self.evidence = Evidence(self.chances(self.image_ids), truth, alone)
        sizes = Counter(units.values())
        self.group_sizes = [sizes[unit] for unit in chosen]
        self.unlabelled_unit_count = len(sizes) - len(chosen)
        self.counts_days = 2 * sum(unit < 0 for unit in sizes) > len(sizes)

    def chances(self, image_ids: list[int]) -> Floats:
        unknown = len(self.keys) - len(self.head.classes)
        return np.pad(probabilities(self.head, image_ids), ((0, 0), (0, unknown)))

    def promise(self, acceptance: Acceptance, alpha: float) -> Promise:
        protected = tuple(map(self.keys.index, acceptance.protected))
        return Promise(acceptance.precision, acceptance.buried, protected, alpha)

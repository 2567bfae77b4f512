"""Whether a score may stand as a headline and, if it is provisional, what it lacks."""

import math
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any, Self

from django.utils.translation import gettext as _

from labeling.classes import ClassFinder
from labeling.models import Project, Side
from labeling.progress import counts_of
from labeling.splits.days import TrainingDays
from labeling.splits.sampling import MIN_TEST_LABELS, MIN_TEST_UNITS
from training.judging import scores
from training.judging.sheets import Sheet
from training.scoring_sets import Overlap, ScoringSet

# Below this, a few days or groups hold so many of the labels that the interval says nothing.
MIN_EFFECTIVE_UNITS = 3
# The classes without a test image may hold at most this fraction of the project's labels.
MAX_UNTESTED_SHARE = 0.25


@dataclass(frozen=True)
class Assessment:
    overlap: Overlap
    # How many more independent labels, and days or groups, a headline needs.
    missing_labels: int
    missing_units: int
    # How many more days of images the project needs before it can have those.
    missing_project_days: int
    is_concentrated: bool
    # Keys of the classes that have labels but no test image, and whether that rules out a headline.
    untested_classes: list[str]
    lacks_classes: bool
    # If a sample was scored, how many labels there are.
    sampled_from: int
    relabelled_count: int

    @property
    def overlaps_training(self) -> bool:
        return bool(self.overlap.shared_days or self.overlap.near_duplicates)

    @property
    def provisional(self) -> bool:
        lacks_labels = bool(self.missing_labels or self.missing_units or self.is_concentrated)
        return self.overlaps_training or lacks_labels or self.lacks_classes

    @property
    def title(self) -> str:
        """What pages and commands call a provisional score."""
        is_same_day = self.overlap.shared_days
        return _("Provisional same-day score") if is_same_day else _("Provisional score")

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        fields: dict[str, Any] = data | {"overlap": Overlap(**data["overlap"])}
        return cls(**fields)

    def list_notes(self, finder: ClassFinder) -> list[str]:
        """Return sentences that say why the score is provisional, and what it leaves out."""
        overlap = self.overlap
        counted = [
            (
                overlap.shared_days,
                _(
                    "Days that have both test and training images: %(count)s. Frames of one day "
                    "look alike, so the model will probably do worse on another day."
                ),
            ),
            (
                overlap.near_duplicates,
                _("Test images with a near-duplicate among the training images: %(count)s."),
            ),
            *self._list_remedies(),
            (
                overlap.excluded_labels,
                _(
                    "Test labels left out because they lie on a training day, within 30 minutes "
                    "of one, or have a near-duplicate in training: %(count)s."
                ),
            ),
            (
                self.relabelled_count,
                _(
                    "Test labels that were changed by time range, or by someone who had seen the "
                    "model's prediction: %(count)s. They are scored as they were before."
                ),
            ),
            (self.sampled_from, _("This is a random sample of the %(count)s test labels.")),
        ]
        notes = [text % {"count": f"{count:,}"} for count, text in counted if count]
        if overlap.is_supplied and self.overlaps_training:
            notes.append(
                _("A final score needs a split that shares neither days nor near-duplicates.")
            )
        if self.is_concentrated:
            notes.append(
                _("Most test labels come from one or two days or groups. Label some of the others.")
            )
        if self.untested_classes:
            names = ", ".join(finder.find(key).title for key in self.untested_classes)
            notes.append(_("These classes have no test image: %(names)s.") % {"names": names})
        elif self.lacks_classes:
            notes.append(_("All test labels are of one class."))
        return notes

    def _list_remedies(self) -> list[tuple[int, str]]:
        if self.overlap.is_supplied and self.overlaps_training:
            return []
        if self.missing_project_days:
            text = _(
                "A final score needs five test days without training images. More labels on these "
                "days won't give that: add images from about %(count)s more days."
            )
            return [(self.missing_project_days, text)]
        if self.missing_units and self.overlap.has_days:
            text = _("More days with blind test labels needed for a final score: %(count)s.")
            return [(self.missing_units, text)]
        text = _("More blind test labels needed for a final score: %(count)s.")
        return [(max(self.missing_labels, self.missing_units), text)]


def assess_sheet(
    project: Project,
    sheet: Sheet,
    tests: ScoringSet,
    finder: ClassFinder,
    *,
    is_test_side: bool = True,
) -> Assessment:
    """Assess the score of `sheet`, which holds a model's answers for some or all of `tests`."""
    overlap = tests.overlap
    label_count = min(len(sheet), overlap.independent_labels)
    unit_count = min(len(set(sheet.groups.tolist())), overlap.independent_units)
    missing_units = max(MIN_TEST_UNITS - unit_count, 0)
    needs_days = is_test_side and overlap.has_days and missing_units and not overlap.is_supplied
    tested = set(sheet.truth.tolist())
    label_counts, classes = counts_of(project, "classes"), finder.in_use()
    untested = Counter(
        {each.key: label_counts[each.pk] for n, each in enumerate(classes) if n not in tested}
    )
    return Assessment(
        overlap=overlap,
        missing_labels=max(MIN_TEST_LABELS - label_count, 0),
        missing_units=missing_units,
        missing_project_days=estimate_missing_days(project, MIN_TEST_UNITS) if needs_days else 0,
        is_concentrated=not missing_units
        and scores.count_effective_groups(sheet.groups) < MIN_EFFECTIVE_UNITS,
        untested_classes=list(+untested),
        lacks_classes=len(tested) < 2
        or untested.total() > MAX_UNTESTED_SHARE * label_counts.total(),
        sampled_from=tests.total_count if tests.total_count > len(tests.labels) else 0,
        relabelled_count=len(sheet.among(tests.relabelled_ids)),
    )


def estimate_missing_days(project: Project, test_day_count: int) -> int:
    """Return about how many more days of images give the project `test_day_count` test days."""
    training_days = TrainingDays.load(project).days
    test_days = set(project.day_spans.filter(side=Side.TEST).values_list("day", flat=True))
    missing_count = max(test_day_count - len(test_days - training_days), 0)
    return math.ceil(round(missing_count / (project.test_share or 1), 6))

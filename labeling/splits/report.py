"""What an import's report says about its split."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from django.utils.translation import gettext as _

from labeling.ingest.arrivals import Outcome, Status
from labeling.models import Project, Side
from labeling.splits.days import TrainingDays
from labeling.splits.supplied import SplitMethod, SplitRule

EXAMPLE_COUNT = 3


@dataclass
class SplitReport:
    """Its field names are the keys of `preview.split` in the API."""

    method: str
    # Images that the import added.
    train: int = 0
    test: int = 0
    # Of a supplied split: images that it gave no side, and so were split at random.
    unlisted: int = 0
    # Files whose image was already on the other side, and stays there.
    conflicts: int = 0
    unmatched_rows: int = 0
    # In the whole project: supplied test days, and test images, that training overlaps.
    shared_days: int = 0
    near_duplicates: int = 0
    # The first few of those days and paths.
    examples: list[str] = field(default_factory=list)
    ignored_directory: bool = False

    @classmethod
    def from_rule(cls, rule: SplitRule) -> Self:
        return cls(
            str(rule.method),
            unmatched_rows=rule.unmatched_row_count,
            ignored_directory=rule.ignores_directory,
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def add_outcomes(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            if outcome.status == Status.ADDED:
                self.train += outcome.side == Side.TRAIN
                self.test += outcome.side == Side.TEST
                self.unlisted += self.method != SplitMethod.RANDOM and not outcome.supplied_side
            else:
                self.conflicts += outcome.supplied_side not in ("", outcome.side)

    def count_overlap(self, project: Project) -> None:
        """Count what the project's supplied test images share with its training side."""
        if self.method == SplitMethod.RANDOM:
            return
        supplied = project.images.filter(split_supplied=True, side=Side.TEST)
        training = TrainingDays.load(project)
        spans = filter(training.touches, project.day_spans.filter(side=Side.TEST))
        shared = supplied.filter(day__in=[each.day for each in spans]).order_by("day")
        days = list(shared.values_list("day", flat=True).distinct())
        duplicates = supplied.filter(duplicate_in_training=True).values_list("path", flat=True)
        self.shared_days, self.near_duplicates = len(days), duplicates.count()
        self.examples = [*map(str, days[:EXAMPLE_COUNT]), *duplicates[:EXAMPLE_COUNT]]

    def describe_method(self) -> str:
        return _("Split: %(method)s.") % {"method": SplitMethod(self.method).label}

    def describe(self) -> str:
        """Return the method and each side's image count, in words."""
        message = _("Training images: %(train)s. Test images: %(test)s.")
        counts = {"train": f"{self.train:,}", "test": f"{self.test:,}"}
        return f"{self.describe_method()} {message % counts}"

    def list_warnings(self) -> list[str]:
        messages = {
            _(
                "Test days that also have training images: %(count)s. "
                "The score will be provisional."
            ): self.shared_days,
            _(
                "Test images with a near-duplicate among the training images: %(count)s. "
                "The score will be provisional."
            ): self.near_duplicates,
            _(
                "Files that were already on the other side, and stay there: %(count)s. "
                "An image never changes sides."
            ): self.conflicts,
            _(
                "Images that the split doesn't list, and that were split at random: %(count)s."
            ): self.unlisted,
            _("Rows of the split table that name no file: %(count)s."): self.unmatched_rows,
        }
        warnings = [text % {"count": f"{count:,}"} for text, count in messages.items() if count]
        if self.examples:
            message = _("Among the shared days and near-duplicates: %(examples)s.")
            warnings.append(message % {"examples": ", ".join(self.examples)})
        if self.ignored_directory:
            warnings.append(
                _(
                    "A directory is named train or test, but the other is missing, so the split is "
                    "random. To keep it, import it into a new project with the split “folders”."
                )
            )
        return warnings

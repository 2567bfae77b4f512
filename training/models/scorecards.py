from django.db import models

from inference.models import ModelVersion
from labeling.models import Project
from labeling.models.jobs import MayFail


class Scorecard(MayFail):
    """What a model makes of the images that it is scored on."""

    version = models.OneToOneField(
        ModelVersion, models.CASCADE, primary_key=True, related_name="scorecard"
    )
    # Little-endian int64, and float32 with a row for each image and a column for each class.
    image_ids = models.BinaryField(default=b"")
    chances = models.BinaryField(default=b"")
    # The `Outfit.framing` under which it saw them.
    framing = models.PositiveIntegerField(default=0)
    # For one prepared picture in a batch, and where that was measured.
    milliseconds = models.FloatField(null=True)
    device = models.CharField(max_length=100, blank=True)
    # The fields of `judging.promotion.Challenge`, once the model has had its try for the charge.
    challenge = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"scorecard of version {self.version_id}"

    @property
    def images_per_second(self) -> float | None:
        return 1000 / self.milliseconds if self.milliseconds else None

    @property
    def pending(self) -> bool:
        """A worker has yet to judge the model for the first time."""
        return not (self.version.is_live or self.error or self.challenge)


class KeptTests(models.Model):
    """A large project's test labels, as they were when the live model was last scored."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    # A `ScoringSet.to_json()`.
    examples = models.JSONField()

    def __str__(self) -> str:
        return f"test labels of project {self.project_id}"

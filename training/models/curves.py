from django.db import models

from labeling.models import Project

LEAST_LABELS, LEAST_TESTS = 20, 15


class LearningCurve(models.Model):
    """The live model's accuracy with fewer of its labels; see `training.learning_curve`."""

    class Trend(models.TextChoices):
        RISING = "rising"
        LEVEL = "level"
        UNCLEAR = "unclear"

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    # For each size, fewest first: "labels", and the fields of a `Score`.
    points = models.JSONField()
    # What the last doubling of the labels added to the accuracy.
    gain = models.FloatField()
    trend = models.CharField(max_length=10, choices=Trend)
    backbone = models.CharField(max_length=20)
    drawn_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"learning curve of project {self.project_id}"

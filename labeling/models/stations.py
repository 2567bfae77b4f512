from django.db import models

from labeling.models.images import Source
from labeling.models.projects import Project


class Day(models.Model):
    """A source's frames of one UTC day, packed, so that a year of them loads at once."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="days", db_index=False)
    # Days since 1970.
    number = models.IntegerField()
    # See `stations.days.FRAME`.
    frames = models.BinaryField(default=b"")
    # Names the last change that `frames` doesn't have yet. It is 0 while there is none.
    change = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "number"], name="one_day")]
        indexes = [
            models.Index(fields=["source"], condition=~models.Q(change=0), name="day_to_pack")
        ]

    def __str__(self) -> str:
        return f"day {self.number} of source {self.source_id}"


class SeenFile(models.Model):
    """A file of a watched folder, as it was when it was last read."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="seen", db_index=False)
    # Relative to the watched folder. It ends with a slash, or is empty.
    folder = models.TextField()
    name = models.TextField()
    size = models.BigIntegerField()
    modified = models.BigIntegerField()
    # Why it gave no frame.
    refusal = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["source", "folder", "name"], name="seen_once")
        ]
        indexes = [
            models.Index(
                fields=["source", "modified"], condition=~models.Q(refusal=""), name="file_refused"
            )
        ]

    def __str__(self) -> str:
        return self.folder + self.name


class SurveyRule(models.Model):
    """What a project's site survey calls clear."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    # Classes' keys. Those that a project doesn't have count for nothing.
    clear = models.JSONField()
    unusable = models.JSONField()
    # Of a night's observed time, this share must be clear; and of the night, this share observed.
    clear_share = models.FloatField(default=0.8)
    least_observed = models.FloatField(default=0.5)
    # The sun's elevation, in degrees.
    day_above = models.FloatField(default=0)
    night_below = models.FloatField(default=-18)

    def __str__(self) -> str:
        return f"survey rule of project {self.project_id}"

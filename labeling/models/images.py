from django.db import models
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from labeling.models.projects import Project


class Side(models.TextChoices):
    TRAIN = "train", _("Training")
    TEST = "test", _("Test")


class Source(models.Model):
    """A camera or a radar."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="sources")
    name = models.CharField(max_length=100)
    timezone = models.CharField(max_length=64, default="UTC")
    # The part of the frame that counts; see `labeling.regions`.
    region = models.JSONField(null=True)
    latitude = models.FloatField(null=True)
    longitude = models.FloatField(null=True)
    # How its paths spell the time, as for `strptime`; see `ingest.time_patterns`.
    time_pattern = models.CharField(max_length=200, blank=True)
    # The sweeps to draw from a radar's volumes, in degrees. With none, the lowest.
    elevations = models.JSONField(default=list)
    # A live source has a folder that is watched, or a token to send frames with, or both.
    folder = models.TextField(blank=True)
    token_digest = models.CharField(max_length=64, blank=True, db_index=True)
    live_since = models.DateTimeField(null=True)
    # Why the folder can't be watched. It is marked for translation.
    trouble = models.TextField(blank=True)
    # Below this confidence, the model's class for a frame doesn't count.
    sure_from = models.FloatField(default=0.6)
    # A frame this old says nothing about now. Without it, the source's pace decides.
    stale_minutes = models.PositiveIntegerField(null=True)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="one_source_a_name")
        ]

    def __str__(self) -> str:
        return self.name


class Group(models.Model):
    """Images so alike that they must share a side: a day, an hour, or near-duplicates."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    side = models.CharField(max_length=5, choices=Side)
    # A day (see `splits.days`), or a UTC date and hour. Both are null for near-duplicates.
    day = models.DateField(null=True)
    hour = models.PositiveSmallIntegerField(null=True)

    class Meta:
        indexes = [models.Index(fields=["project", "day"], name="group_by_day")]

    def __str__(self) -> str:
        return f"group {self.pk}"


class DaySpan(models.Model):
    """The times of one day's frames on one side."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="day_spans", db_index=False)
    day = models.DateField()
    side = models.CharField(max_length=5, choices=Side)
    first_time = models.DateTimeField()
    last_time = models.DateTimeField()
    image_count = models.PositiveBigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "day", "side"], name="one_span_per_side")
        ]

    def __str__(self) -> str:
        return f"{self.side} frames of {self.day}"


class Image(models.Model):
    class State(models.TextChoices):
        OPEN = "open", _("Not labelled")
        PARTIAL = "partial", _("Needs more opinions")
        RETURNED = "returned", _("Sent back")
        LABELLED = "labelled", _("Labelled")
        SKIPPED = "skipped", _("Skipped")
        UNUSABLE = "unusable", _("Unusable")
        REVIEW = "review", _("Needs a reviewer")

    SETTLED = (State.LABELLED, State.UNUSABLE)

    project = models.ForeignKey(Project, models.CASCADE, related_name="images")
    source = models.ForeignKey(
        Source, models.RESTRICT, null=True, related_name="images", db_index=False
    )
    path = models.TextField()
    # Of the picture's file. For a radar's sweep, that is the one that we drew.
    sha256 = models.CharField(max_length=64)
    # The SHA-256 of the radar volume that it was drawn from, which is then its original.
    volume = models.CharField(max_length=64, blank=True)
    # Where the original lies, if it was left in place.
    location = models.TextField(blank=True)
    perceptual_hash = models.BigIntegerField()
    # The type under which browsers show the original as it is; empty where they can't.
    browser_type = models.CharField(max_length=20, blank=True)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    size = models.PositiveBigIntegerField()
    captured_at = models.DateTimeField(null=True)
    # When its upload began.
    created_at = models.DateTimeField(default=timezone.now)
    # What "sort by time" goes by.
    time = models.GeneratedField(
        expression=Coalesce("captured_at", "created_at"),
        output_field=models.DateTimeField(),
        db_persist=True,
    )
    group = models.ForeignKey(Group, models.RESTRICT, related_name="images")
    # The group's side, which never changes.
    side = models.CharField(max_length=5, choices=Side)
    # The user chose the side.
    split_supplied = models.BooleanField(default=False)
    # See `splits.days.get_day`. An untimed near-duplicate of a frame has that frame's day.
    day = models.DateField(null=True)
    # It is a test image, and the training side has a near-duplicate of it.
    duplicate_in_training = models.BooleanField(default=False)
    # Drawn once. The images with the lowest lots are a random sample, such as the audit.
    lot = models.FloatField()
    # Workers died on it time and again, so no model reads it.
    crashes = models.BooleanField(default=False)
    # Written only by `review.verdicts.settle`.
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)

    class Meta:
        indexes = [
            models.Index(fields=["project", "sha256", "captured_at"], name="image_by_bytes"),
            models.Index(fields=["project", "time", "id"], name="image_by_time"),
            models.Index(fields=["project", "state", "time", "id"], name="image_by_state"),
            models.Index(fields=["source", "project", "time", "id"], name="image_by_source"),
            models.Index(fields=["volume"], condition=~models.Q(volume=""), name="image_by_volume"),
            models.Index(
                fields=["project"], condition=models.Q(crashes=True), name="image_crashes"
            ),
            models.Index(
                fields=["project", "side", "duplicate_in_training"],
                condition=models.Q(split_supplied=True),
                name="image_split_supplied",
            ),
            models.Index(
                fields=["project", "time", "source"],
                condition=models.Q(side="test", state="open"),
                name="image_open_tests",
            ),
        ]

    def __str__(self) -> str:
        return self.path


class OtherPath(models.Model):
    """A further path under which an image's bytes arrived."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="other_paths")
    path = models.TextField()

    def __str__(self) -> str:
        return self.path


class Tombstone(models.Model):
    """What is left of a deleted image, so that scanning its folder again doesn't bring it back."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tombstones", db_index=False)
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="+")
    sha256 = models.CharField(max_length=64)
    captured_at = models.DateTimeField(null=True)
    # False once an admin has allowed the image to come again.
    keeps_out = models.BooleanField(default=True)
    # Whether its files have been removed, or were found to belong to another image too.
    purged = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["project", "sha256"], name="tombstone_by_bytes"),
            models.Index(fields=["project", "purged"], name="tombstone_to_purge"),
        ]

    def __str__(self) -> str:
        return self.sha256

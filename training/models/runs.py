from django.conf import settings as site
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from inference.models import ModelVersion
from labeling.models import Project, Source
from labeling.models.jobs import MayFail


class Order(models.Model):
    """What to train."""

    recipe = models.CharField(max_length=40)
    # Every field of the recipe's settings, the seed included.
    settings = models.JSONField()
    # The source that the model doesn't learn from, so that it can be scored on it.
    held_out = models.ForeignKey(Source, models.RESTRICT, null=True, related_name="+")

    class Meta:
        abstract = True


class Schedule(Order):
    """Starts a recipe's runs: by the clock, after new verdicts, or both."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="schedules")
    every_hours = models.PositiveIntegerField(null=True)
    after_verdicts = models.PositiveIntegerField(null=True)
    next_at = models.DateTimeField(null=True)
    # Its last try was refused.
    stalled = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["project", "recipe"], name="one_schedule")]

    def __str__(self) -> str:
        return f"schedule of {self.recipe}"


class TrainingRun(Order, MayFail):
    class State(models.TextChoices):
        QUEUED = "queued", _("Waiting for a worker")
        READING = "reading", _("Reading the images")
        TRAINING = "training", pgettext_lazy("a run's state", "Training")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    ACTIVE = (State.QUEUED, State.READING, State.TRAINING)

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    # [image id, class key, whether it is for validation], as they were when the run was started.
    examples = models.JSONField()
    # [image id, class key] for the test labels of that time. Only a release reads them.
    tests = models.JSONField(default=list)
    # The sources' regions of that time, by their ids.
    regions = models.JSONField(default=dict)
    label_count = models.PositiveIntegerField()
    validation_count = models.PositiveIntegerField()
    # A hash of the order and the labels.
    fingerprint = models.CharField(max_length=64)
    # The keys of the classes that had no training labels, and that the model so never suggests.
    left_out = models.JSONField()
    # How many of its images had been deleted by the time that it read them.
    deleted_images = models.PositiveIntegerField(default=0)
    # Its model is put in charge whatever its score.
    promote = models.BooleanField(default=False)
    by = models.ForeignKey(site.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    scheduled = models.BooleanField(default=False)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    # Images while it reads, and then steps.
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    seconds_left = models.PositiveIntegerField(null=True)
    # The fields of `fitting.task.Point`, for each epoch.
    curve = models.JSONField(default=list)
    device = models.CharField(max_length=100, blank=True)
    version = models.OneToOneField(ModelVersion, models.SET_NULL, null=True, related_name="run")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"run {self.pk} of {self.recipe}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.project.slug, self.pk])

    @property
    def active(self) -> bool:
        return self.state in self.ACTIVE

    @property
    def checkpoint(self) -> str:
        return f"{self.project.folder}/runs/{self.pk}.safetensors"

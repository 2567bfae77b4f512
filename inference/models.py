from typing import Any

from django.conf import settings
from django.db import models, transaction
from django.utils.translation import gettext_lazy as _

from inference.apps import BACKBONE
from inference.backbone.parts import FAST
from labeling.jobs import revisions
from labeling.models import Image, Project
from labeling.models.jobs import MayFail

# Where a model version names its recipe.
LIVE, LOADED = "live", "loaded"
# A project chooses its own backbone, first at this many training labels.
AUTO, FIRST_COMPARISON = "auto", 30
# A model's number, in an address or a command.
NUMBER = "[0-9]{1,9}"


class Vector(models.Model):
    """What a backbone made of an image. It is computed once."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="vectors", db_index=False)
    image = models.ForeignKey(Image, models.CASCADE, related_name="vectors", db_index=False)
    backbone = models.CharField(max_length=20)
    # Both are little-endian float16. The sketch is a short form, for finding similar images.
    sketch = models.BinaryField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "backbone"], name="embedded_once")]
        indexes = [models.Index(fields=["project", "backbone", "id"], name="vector_in_order")]

    def __str__(self) -> str:
        return f"vector of image {self.image_id}"


class Unread(models.Model):
    """An image that waits for its vector; see `inference.backlog`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="unread", db_index=False)
    image = models.ForeignKey(Image, models.CASCADE, related_name="+", db_index=False)
    backbone = models.CharField(max_length=20)
    # The newest upload goes first, and within it the highest place.
    uploaded_at = models.DateTimeField()
    place = models.FloatField()
    taken_at = models.DateTimeField(null=True)
    # How often a worker has taken it and not come back.
    tries = models.PositiveSmallIntegerField(default=0)
    # Why its file couldn't be read in this run.
    fault = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "backbone"], name="unread_once")]
        indexes = [
            models.Index(
                fields=["project", "backbone"],
                condition=models.Q(taken_at__isnull=False),
                name="unread_taken",
            ),
            models.Index(
                fields=["project", "backbone", "-uploaded_at", "-place"], name="unread_in_order"
            ),
        ]

    def __str__(self) -> str:
        return f"unread image {self.image_id}"


def first_pin() -> str:
    return FAST if settings.START_PINNED else ""


class Outfit(MayFail):
    """Which backbone a project's live model sits on, and why."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    in_use = models.CharField(max_length=20, default=FAST)
    # An admin's choice, if there is one.
    pinned = models.CharField(max_length=20, blank=True, default=first_pin)
    # The last comparison: its winner, how many labels there were, and each backbone's accuracy.
    better = models.CharField(max_length=20, default=FAST)
    compared_at = models.PositiveIntegerField(default=0)
    accuracies = models.JSONField(default=dict)
    # For each backbone, the id of the last image that was put into its backlog.
    listed = models.JSONField(default=dict)
    # The regions that the vectors were made with, and how often those have changed.
    regions = models.JSONField(default=dict)
    framing = models.PositiveIntegerField(default=0)
    # When other jobs were last told of new vectors.
    announced_at = models.DateTimeField(null=True)
    # The newest annotation at an upgrade that changed scoring. Models are compared again after it.
    compare_after_annotation = models.PositiveBigIntegerField(null=True)

    def __str__(self) -> str:
        return self.in_use

    @classmethod
    def of(cls, project: Project) -> "Outfit":
        """Not saved, where there is none yet."""
        return cls.objects.filter(project=project).first() or cls(project=project)

    @classmethod
    @transaction.atomic
    def change(cls, project: Project, **fields: Any) -> None:
        project.lock()
        cls.objects.update_or_create(project=project, defaults=fields)

    @classmethod
    @transaction.atomic
    def move(cls, project: Project, backbone: str) -> None:
        """Every image that has been read has a fast vector, so moving to that needs no work."""
        cls.change(project, in_use=backbone, error="")
        revisions.announce(project, BACKBONE)

    @property
    def setting(self) -> str:
        return self.pinned or AUTO

    @property
    def wanted(self) -> str:
        return self.pinned or self.better


class ModelVersion(models.Model):
    """A fitted model. Only what is known about it changes, as test labels arrive."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="model_versions")
    number = models.PositiveIntegerField()
    recipe = models.CharField(max_length=40)
    # It is either a head on this backbone's vectors, or a network with this `Blueprint`.
    backbone = models.CharField(max_length=20, blank=True)
    blueprint = models.JSONField(null=True)
    classes = models.JSONField()
    # The labels that it learnt from, by `lessons.pack`, and a hash of what made it.
    trained_on = models.BinaryField(default=b"")
    fingerprint = models.CharField(max_length=64)
    label_count = models.PositiveIntegerField()
    # Empty once an admin has deleted the model.
    file = models.CharField(max_length=200, blank=True)
    # Of a loaded model: its name and recipe where it came from.
    name = models.CharField(max_length=200, blank=True)
    loaded_recipe = models.CharField(max_length=40, blank=True)
    # How the hashes of the images that it learnt from begin. A live model keeps none.
    seen = models.JSONField(default=list)
    # The region, or null, under which it learnt each source, by id. A live model keeps none.
    regions = models.JSONField(default=dict)
    # Something other than suggestions relies on this live version, so it isn't pruned.
    kept = models.BooleanField(default=False)
    # A worker has loaded it, and it gave probabilities.
    works = models.BooleanField(default=False)
    # The fields of `training.judging.scores.Score` and its `assessment`, if there are test labels.
    score = models.JSONField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_a_number")]

    def __str__(self) -> str:
        return "the live model" if self.is_live else f"{self.recipe} model {self.number}"

    @property
    def is_live(self) -> bool:
        return self.recipe == LIVE

    @property
    def reads_vectors(self) -> bool:
        """A loaded head on another backbone than every project has reads pictures instead."""
        return self.is_live or self.backbone == FAST

    @property
    def made_by(self) -> str:
        return self.loaded_recipe or self.recipe

    @property
    def address(self) -> str:
        """What pages and commands call it. A live version's number is soon out of date."""
        return LIVE if self.is_live else str(self.number)

    @property
    def onnx_file(self) -> str:
        return f"{self.file}.onnx"


class Appointment(models.Model):
    """A model was put in charge. A project's newest holds; without any, the live model is."""

    class Reason(models.TextChoices):
        BETTER = "better", _("It did better on the test images")
        ONLY = "only", _("No other model could serve")
        CHOSEN = "chosen", _("An admin chose it")
        ROLLED_BACK = "rolled-back", _("An admin rolled back to it")
        REGION = "region", _("A source's region changed after the previous model was trained")

    project = models.ForeignKey(Project, models.CASCADE, related_name="appointments")
    # Null for the live model.
    version = models.ForeignKey(ModelVersion, models.CASCADE, null=True, related_name="+")
    reason = models.CharField(max_length=12, choices=Reason)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"appointment {self.pk}"

    @property
    def overrides(self) -> bool:
        return self.reason in (self.Reason.CHOSEN, self.Reason.ROLLED_BACK)


class Errand(MayFail):
    """What someone is waiting for a worker to do, for as long as they wait."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="errands")
    kind = models.CharField(max_length=20)
    question = models.JSONField()
    # Holds the picture that is asked about, or the package that is asked for.
    file = models.CharField(max_length=200)
    # The row comes before the file, so that no file is ever left without one.
    ready = models.BooleanField(default=False)
    ended = models.BooleanField(default=False)
    answer = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"errand {self.pk}"

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from inference.models import ModelVersion
from labeling.models import LabelClass, Project


class Acceptance(models.Model):
    """One round of auto-accept, by one frozen model."""

    class State(models.TextChoices):
        PROPOSED = "proposed", _("Proposed")
        RUNNING = "running", _("Being applied")
        APPLIED = "applied", _("In force")
        WITHDRAWN = "withdrawn", _("Withdrawn")

    project = models.ForeignKey(Project, models.CASCADE, related_name="acceptances")
    version = models.ForeignKey(ModelVersion, models.RESTRICT, related_name="acceptances")
    state = models.CharField(max_length=10, choices=State, default=State.PROPOSED)
    precision = models.FloatField()
    buried = models.FloatField()
    # The keys of the classes that mustn't be buried.
    protected = models.JSONField()
    # Independent blind test labels, and images that waited, when it was proposed.
    test_labels = models.PositiveIntegerField()
    waiting = models.PositiveBigIntegerField()
    # Images that the model reads later may be unlike the test images, and are left out.
    last_vector_id = models.PositiveBigIntegerField()
    # So are groups with more images than this; see `auto.thresholds.largest_group`.
    largest_group = models.PositiveBigIntegerField()
    # All the blind labels in those test days or groups, and the days or groups that have none yet.
    blind_labels = models.PositiveIntegerField(null=True)
    unlabelled_units = models.PositiveIntegerField(null=True)
    counts_days = models.BooleanField(default=False)
    # What `auto.selection.describe_serving` gave when it was proposed.
    serving = models.JSONField(null=True)
    # Set only for a round from before days became the unit, which keeps the evidence that it had:
    # its groups, and these test labels, which counted as blind then.
    legacy_test_ids = models.JSONField(null=True)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"acceptance {self.pk}"

    @property
    def would_settle(self) -> int:
        return sum(row.images for row in self.classes.all())

    @property
    def client_id(self) -> str:
        """Marks its annotations."""
        return f"auto-{self.pk}"


class AcceptedClass(models.Model):
    """What an acceptance found for one class. Most fields are `auto.thresholds.Finding`'s."""

    class Ended(models.TextChoices):
        ADMIN = "admin", _("An admin withdrew them")
        AUDIT = "audit", _("The audit found too many errors")
        TESTS = "tests", _("The test labels no longer support them")
        CLASSES = "classes", _("The classes changed")

    acceptance = models.ForeignKey(Acceptance, models.CASCADE, related_name="classes")
    label = models.ForeignKey(LabelClass, models.CASCADE, related_name="+")
    sequence = models.JSONField()
    # The significance level of its test; see `auto.thresholds.get_alpha`.
    alpha = models.FloatField(default=0.05)
    # It can only rise.
    threshold = models.FloatField(null=True)
    tested = models.PositiveIntegerField()
    wrong = models.PositiveIntegerField()
    obstacle = models.CharField(max_length=10, blank=True)
    buries = models.ForeignKey(LabelClass, models.CASCADE, null=True, related_name="+")
    more = models.PositiveBigIntegerField(null=True)
    # How many images it would settle, and how many of this class's would get another class.
    images = models.PositiveBigIntegerField()
    lost = models.PositiveBigIntegerField(null=True)
    # Images that reach the threshold, but are unfamiliar or have another suggestion.
    held_back = models.PositiveBigIntegerField(default=0)
    # Test labels of this class, and those of them that would be accepted as another.
    seen = models.PositiveIntegerField()
    seen_lost = models.PositiveIntegerField()
    ended = models.CharField(max_length=10, choices=Ended, blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.label} from {self.threshold}"


class ProposalCount(models.Model):
    """How many different proposals have tested a class. Each has used some of its 5% risk."""

    label = models.OneToOneField(LabelClass, models.CASCADE, primary_key=True, related_name="+")
    count = models.PositiveIntegerField(default=0)
    # A hash of the last one's model, terms and images. Repeating it uses no more.
    fingerprint = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return f"{self.count} proposals of class {self.label_id}"

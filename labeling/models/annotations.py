import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from labeling.models.classes import LabelClass
from labeling.models.images import Image
from labeling.models.projects import Project


def new_client_id() -> str:
    return uuid.uuid4().hex


class Withdrawal(models.Model):
    """Sets many answers aside: one person's in a period, an import's, or automatic ones."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="withdrawals")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    since = models.DateTimeField(null=True)
    before = models.DateTimeField()
    count = models.PositiveIntegerField(default=0)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    restored_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"withdrawal {self.pk}"


class AnnotationQuerySet(models.QuerySet["Annotation"]):
    def standing(self) -> AnnotationQuerySet:
        """Those that nobody has taken back."""
        return self.filter(undo=None, withdrawal=None)

    def filter_blind_opinions(self) -> AnnotationQuerySet:
        """Return the blind labels that annotators gave."""
        return self.filter(origin="person", kind="label", blind=True)


class Annotation(models.Model):
    """One answer about one image. Rows are only ever added, and what they say never changes."""

    class Kind(models.TextChoices):
        LABEL = "label", _("Label")
        SKIP = "skip", _("Skipped")
        UNUSABLE = "unusable", _("Unusable")
        ASK = "ask", _("Asked a reviewer")
        RETURN = "return", _("Sent back")

    class Origin(models.TextChoices):
        PERSON = "person", _("Annotator")
        REVIEW = "review", _("Reviewer")
        IMPORT = "import", _("Imported")
        GAUGE = "gauge", _("Rain gauge")
        AUTO = "auto", _("Accepted automatically")
        # What another tool's model said. It has no say in the verdict.
        PREDICTION = "prediction", _("Imported prediction")
        # These two are about the person, and have no say in the verdict.
        CHECK = "check", _("Check question")
        PRACTICE = "practice", _("Practice")

    class Unblinding(models.TextChoices):
        RANGE = "range", _("Given to a time range")
        PREDICTION = "prediction", _("Given after seeing the model's prediction")

    project = models.ForeignKey(Project, models.CASCADE, related_name="annotations", db_index=False)
    image = models.ForeignKey(Image, models.CASCADE, related_name="annotations", db_index=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    # Whom an imported answer came from: a person or a model of another site.
    author = models.CharField(max_length=200, blank=True)
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.PERSON)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.LABEL)
    label = models.ForeignKey(
        LabelClass, models.RESTRICT, null=True, related_name="+", db_index=False
    )
    comment = models.TextField(blank=True)
    # Chosen by the sender, so that sending again is harmless. One action's answers share it.
    client_id = models.CharField(max_length=64, default=new_client_id)
    seconds = models.FloatField(null=True)
    # The suggestion that was on screen.
    shown_label = models.ForeignKey(
        LabelClass, models.RESTRICT, null=True, related_name="+", db_index=False
    )
    shown_confidence = models.FloatField(null=True)
    # What the model suggested, shown or not, provided that it hadn't learnt from the image.
    model_label = models.ForeignKey(
        LabelClass, models.RESTRICT, null=True, related_name="+", db_index=False
    )
    model_confidence = models.FloatField(null=True)
    withdrawal = models.ForeignKey(
        Withdrawal, models.RESTRICT, null=True, related_name="annotations", db_index=False
    )
    # Given by someone who could see the image's settled label.
    informed = models.BooleanField(default=False)
    # Given in a grid, among other images and their labels.
    bulk = models.BooleanField(default=False)
    # Why the server doesn't take it as blind, whatever the client said was on screen.
    unblinded_by = models.CharField(max_length=10, choices=Unblinding, blank=True)
    # The one definition of a blind answer, which is the only kind that models are scored on.
    # A grid shows annotators its suggestions. It shows reviewers none for a test image.
    blind = models.GeneratedField(
        expression=models.Q(shown_label__isnull=True, informed=False, unblinded_by="")
        & (models.Q(bulk=False) | models.Q(origin="review")),
        output_field=models.BooleanField(),
        db_persist=True,
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects = AnnotationQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["project", "id"], name="annotation_by_project"),
            models.Index(fields=["user", "client_id"], name="annotation_by_action"),
            models.Index(fields=["user", "project", "id"], name="annotation_by_person"),
            models.Index(
                fields=["project", "origin"],
                condition=models.Q(origin="check"),
                name="annotation_checks",
            ),
        ]
        constraints = [
            models.UniqueConstraint(fields=["image", "user", "client_id"], name="sent_once"),
            models.CheckConstraint(
                condition=models.Q(kind="label", label__isnull=False)
                | (~models.Q(kind="label") & models.Q(label__isnull=True)),
                name="a_label_names_a_class",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.kind} on image {self.image_id}"

    @property
    def title(self) -> str:
        return self.label.title if self.label else self.get_kind_display()

    @property
    def stands(self) -> bool:
        return self.withdrawal_id is None and not hasattr(self, "undo")


class Exposure(models.Model):
    """A person was given a model's prediction for an image that models may be scored on."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="exposures")
    image = models.ForeignKey(Image, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    # The blind label that the image had when the person next answered it. Scores keep to it.
    blind_label = models.ForeignKey(LabelClass, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "user"], name="first_exposure")]
        indexes = [
            models.Index(
                fields=["project"],
                condition=models.Q(blind_label__isnull=False),
                name="exposure_relabelled",
            )
        ]

    def __str__(self) -> str:
        return f"exposure of image {self.image_id}"


class Undo(models.Model):
    """Takes an answer back, and leaves it in the history."""

    annotation = models.OneToOneField(
        Annotation, models.CASCADE, primary_key=True, related_name="undo"
    )
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"undo of annotation {self.annotation_id}"


class Verdict(models.Model):
    """An image's label. Written only by `review.verdicts.settle`."""

    class Basis(models.TextChoices):
        SINGLE = "single", _("One annotator")
        CONSENSUS = "consensus", _("Annotators agree")
        REVIEWED = "reviewed", _("Reviewed")
        IMPORTED = "imported", _("Imported")
        GAUGE = "gauge", _("Rain gauge")
        AUTO = "auto", _("Accepted automatically")

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True, related_name="verdict")
    project = models.ForeignKey(Project, models.CASCADE, related_name="verdicts", db_index=False)
    label = models.ForeignKey(LabelClass, models.RESTRICT, related_name="verdicts")
    basis = models.CharField(max_length=10, choices=Basis)
    # A blind annotation gave this class, so a model may be scored on it.
    blind = models.BooleanField()

    class Meta:
        indexes = [
            models.Index(fields=["project", "label"], name="verdict_by_class"),
            models.Index(fields=["project", "basis", "image"], name="verdict_by_basis"),
        ]

    def __str__(self) -> str:
        return f"{self.label} ({self.basis})"


class Pin(models.Model):
    """A reviewer chose the image for the guide, as an example of its class."""

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True, related_name="pin")
    project = models.ForeignKey(Project, models.CASCADE, related_name="pins")

    def __str__(self) -> str:
        return f"pin of image {self.image_id}"

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from labeling.models.annotations import Annotation
from labeling.models.classes import LabelClass
from labeling.models.images import Image
from labeling.models.projects import Project


class Flag(models.Model):
    """A reason for a reviewer to look at an image. An image may have several."""

    class Reason(models.TextChoices):
        """The most urgent first."""

        ASKED = "asked", _("An annotator asked")
        DISAGREE = "disagree", _("Answers disagree")
        RETIRED = "retired", _("Its class is retired")
        STALLED = "stalled", _("It may never get all its opinions")
        TEST = "test", _("Test label to confirm")
        NEAR_COPY = "near-copy", _("A near copy has another label")
        CONTRADICTED = "contradicted", _("The model contradicts it")
        AUDIT = "audit", _("Random audit")
        NEIGHBOURS = "neighbours", _("It differs from the frames on both sides")
        DOUBT = "doubt", _("Other labels, the most doubtful first")

    project = models.ForeignKey(Project, models.CASCADE, related_name="flags", db_index=False)
    image = models.ForeignKey(Image, models.CASCADE, related_name="flags", db_index=False)
    reason = models.CharField(max_length=20, choices=Reason)
    # Highest first; see `review.flags.priority`.
    priority = models.FloatField()
    # What a model that was fitted without the image's group makes of it.
    label = models.ForeignKey(
        LabelClass, models.CASCADE, null=True, related_name="+", db_index=False
    )
    confidence = models.FloatField(null=True)
    # The near copy that has another label.
    other = models.ForeignKey(Image, models.CASCADE, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "reason"], name="flagged_once")]
        indexes = [
            models.Index(fields=["project", "priority", "image"], name="flag_by_priority"),
            models.Index(fields=["project", "reason", "priority", "image"], name="flag_by_reason"),
        ]

    def __str__(self) -> str:
        return f"{self.reason} on image {self.image_id}"


class Feedback(models.Model):
    """Tells an annotator what a reviewer made of their answer."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="feedback", db_index=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False
    )
    answer = models.ForeignKey(Annotation, models.CASCADE, related_name="+")
    decision = models.ForeignKey(Annotation, models.CASCADE, related_name="+")
    read = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["user", "project", "read"], name="feedback_by_person")]

    def __str__(self) -> str:
        return f"feedback on annotation {self.answer_id}"


class Agreement(models.Model):
    """Krippendorff's alpha over a project's blind answers, and each person's figures, by a job."""

    project = models.OneToOneField(
        Project, models.CASCADE, primary_key=True, related_name="agreement"
    )
    # Null where it is undefined: with no image answered twice, or with only one class in use.
    alpha = models.FloatField(null=True)
    images = models.PositiveIntegerField()
    answers = models.PositiveIntegerField()
    # [class id, class id, images], the most often confused first.
    confusions = models.JSONField()
    # The fields of each `quality.people.Person`.
    people = models.JSONField()

    def __str__(self) -> str:
        return f"alpha {self.alpha}"

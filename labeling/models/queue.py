from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from labeling.models.classes import LabelClass
from labeling.models.images import Image, Side
from labeling.models.projects import Project


class Slot(models.Model):
    """An opinion that an image still needs: its place in the queue, and who has leased it."""

    class Reason(models.TextChoices):
        RANDOM = "random", _("Picked at random")
        COVERAGE = "coverage", _("Typical of many images that have no label yet")
        UNSURE = "unsure", _("The model is unsure about images like this one")
        RARE = "rare", _("It may belong to a class that has few labels")
        UNUSUAL = "unusual", _("Unlike the images that have labels")
        SOUGHT = "sought", _("It may belong to the class that is being looked for")
        NEWEST = "newest", _("Among the newest images")
        SKIPPED = "skipped", _("Someone else skipped it")
        RETURNED = "returned", _("A reviewer sent it back")
        # Test images, further opinions and check questions all give this, and so look alike.
        BLIND = "blind", _("Asked without a suggestion, so that your answer is independent")

    project = models.ForeignKey(Project, models.CASCADE, related_name="slots", db_index=False)
    image = models.ForeignKey(Image, models.CASCADE, related_name="slots")
    side = models.CharField(max_length=5, choices=Side)
    # Of an image's opinions, only the first may be given with the suggestion in view.
    first = models.BooleanField(default=True)
    # Whose answer a reviewer sent back. They get the image next; others get it last.
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", db_index=False
    )
    # Highest first; `queue.slots` has the ranges.
    priority = models.FloatField()
    reason = models.CharField(max_length=10, choices=Reason)
    holder = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", db_index=False
    )
    # Which of the holder's tabs or programs has the lease.
    tab = models.CharField(max_length=64, blank=True)
    expires_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "side", "-priority"], name="slot_by_priority"),
            models.Index(
                fields=["project", "holder", "expires_at"],
                condition=models.Q(holder__isnull=False),
                name="slot_by_holder",
            ),
            models.Index(
                fields=["project", "owner"],
                condition=models.Q(owner__isnull=False),
                name="slot_by_owner",
            ),
        ]

    def __str__(self) -> str:
        return f"slot for image {self.image_id}"


class Loan(models.Model):
    """The lease of an image that isn't in the queue: for review, or as a check question."""

    class Purpose(models.TextChoices):
        REVIEW = "review"
        CHECK = "check"

    project = models.ForeignKey(Project, models.CASCADE, related_name="loans")
    image = models.ForeignKey(Image, models.CASCADE, related_name="loans")
    purpose = models.CharField(max_length=10, choices=Purpose)
    holder = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    tab = models.CharField(max_length=64, blank=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"loan of image {self.image_id}"


class Suggestion(models.Model):
    """What the model in charge makes of an image."""

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True, related_name="suggestion")
    project = models.ForeignKey(Project, models.CASCADE, related_name="suggestions", db_index=False)
    label = models.ForeignKey(LabelClass, models.CASCADE, related_name="+", db_index=False)
    confidence = models.FloatField()
    # The likeliest classes, best first, as [key, probability].
    top = models.JSONField()
    # The image is unlike any that has a label, so the model's confidence isn't passed on.
    unfamiliar = models.BooleanField(default=False)
    # 0 for one that is out of date, whichever model made it.
    model_number = models.PositiveIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["project", "confidence", "image"], name="suggestion_by_chance"),
            models.Index(fields=["label", "confidence", "image"], name="suggestion_by_class"),
            models.Index(
                fields=["project", "image"],
                condition=models.Q(unfamiliar=True),
                name="suggestion_unfamiliar",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.label} ({self.confidence:.0%})"

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from labeling.models import Project


class Evaluation(models.Model):
    """A request to score a model on uploaded pictures or on a held-out source, and its result."""

    class State(models.TextChoices):
        QUEUED = "queued", _("Waiting for a worker")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")

    project = models.ForeignKey(Project, models.CASCADE, related_name="evaluations")
    # A `ModelVersion.address`.
    model = models.CharField(max_length=20)
    # The archive's name, or the held-out source's.
    name = models.TextField()
    # The source whose region applies or, with no archive, the one that is held out.
    source = models.CharField(max_length=100, blank=True)
    # Names in the file store. The files are deleted when it ends.
    archive_file = models.CharField(max_length=200, blank=True)
    table_file = models.CharField(max_length=200, blank=True)
    as_labels = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    # Files read so far, and how often a worker has started on it.
    done = models.PositiveBigIntegerField(default=0)
    attempts = models.PositiveSmallIntegerField(default=0)
    # An `EvaluationResult.to_json()`. It and the error are written in `language`.
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)
    language = models.CharField(max_length=10)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("evaluation", args=[self.project.slug, self.pk])

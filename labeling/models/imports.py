from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from labeling.models.images import Image, Source
from labeling.models.projects import Project

# An attended import that has been silent for this long has lost its request or its command.
SILENCE = timedelta(minutes=10)


class Import(models.Model):
    """One bringing in of images, labels or a gauge's log: its preview, progress and report."""

    class Kind(models.TextChoices):
        IMAGES = "images", _("Images")
        LABELS = "labels", _("Labels")
        GAUGE = "gauge", _("Rain gauge")

    class State(models.TextChoices):
        QUEUED = "queued", _("Waiting for a worker")
        RUNNING = "running", _("Running")
        READY = "ready", _("Preview: nothing has been changed yet")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")
        WITHDRAWN = "withdrawn", pgettext_lazy("an import's state", "Withdrawn")

    ACTIVE = (State.QUEUED, State.RUNNING)

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    # The file or folder, as the person named it, and where the store keeps what they sent.
    name = models.TextField(blank=True)
    file = models.CharField(max_length=200, blank=True)
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="imports")
    # See `imports.options`.
    options = models.JSONField(default=dict)
    # The rows of a split table, until they are matched with the files, and then the `SplitRule`.
    split_table = models.JSONField(null=True)
    split_rule = models.JSONField(null=True)
    # Without this it stops at the preview.
    applies = models.BooleanField(default=False)
    # A request or a command is doing the work, and no worker should.
    attended = models.BooleanField(default=False)
    # Rises with each decision, so that work on an earlier one stops.
    round = models.PositiveIntegerField(default=0)
    # What was found in the file, and how many lines of the report have each status.
    preview = models.JSONField(default=dict)
    tally = models.JSONField(default=dict)
    total = models.PositiveBigIntegerField(default=0)
    checkpoint = models.JSONField(null=True)
    # Workers that died on it in a row.
    attempts = models.PositiveSmallIntegerField(default=0)
    # The report and the error are written in this language.
    language = models.CharField(max_length=10)
    error = models.TextField(blank=True)
    # An image that it left in place. If that can't be reached, its share has gone.
    witness = models.ForeignKey(Image, models.SET_NULL, null=True, related_name="+")
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    touched_at = models.DateTimeField(default=timezone.now)

    # What a command was given, or where `file` lies meanwhile. Not every path can be stored.
    places: Sequence[Path] = ()

    def __str__(self) -> str:
        return self.name or str(_("Upload") if self.kind == self.Kind.IMAGES else _("Folder names"))

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.project.slug, self.pk])

    @property
    def interrupted(self) -> bool:
        silent = self.touched_at < timezone.now() - SILENCE
        return self.attended and self.state in self.ACTIVE and silent

    @property
    def active(self) -> bool:
        return self.state in self.ACTIVE and not self.interrupted

    @property
    def standing(self) -> str:
        if self.state == self.State.FAILED and self.preview.get("asks"):
            return str(_("Needs an answer"))
        return str(_("Interrupted") if self.interrupted else self.get_state_display())

    @property
    def can_withdraw(self) -> bool:
        ended = not self.active and self.state != self.State.WITHDRAWN
        return self.kind != self.Kind.IMAGES and self.applies and ended and bool(self.done)

    @property
    def can_change(self) -> bool:
        return not (
            self.attended or self.state == self.State.DONE or (self.active and self.applies)
        )

    @property
    def done(self) -> int:
        return sum(self.tally.values())

    @property
    def client_id(self) -> str:
        """What its annotations carry."""
        return f"import-{self.pk}"


class ReportPart(models.Model):
    """Some consecutive lines of an import's report. A row for each would slow the import down."""

    report = models.ForeignKey(Import, models.CASCADE, related_name="parts")
    # Each is an `Outcome.to_row()`.
    lines = models.JSONField()
    # Whether any line needs the person's attention.
    troubled = models.BooleanField()

    def __str__(self) -> str:
        return f"part of report {self.report_id}"

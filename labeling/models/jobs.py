from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from labeling.jobs.kinds import KINDS
from labeling.models.projects import Project


class Revision(models.Model):
    """How many times one part of a project, such as its labels, has changed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    topic = models.CharField(max_length=20)
    number = models.PositiveBigIntegerField(default=1)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "topic"], name="one_revision")]

    def __str__(self) -> str:
        return f"{self.topic} {self.number}"


class MayFail(models.Model):
    # Kept untranslated, with its values apart, so that each reader gets their own language.
    error = models.TextField(blank=True)
    error_values = models.JSONField(default=dict)

    class Meta:
        abstract = True

    @property
    def message(self) -> str:
        return gettext(self.error) % self.error_values if self.error else ""


class Job(MayFail):
    """Background work. A project has one row for each kind, so a kind never runs twice at once."""

    class State(models.TextChoices):
        QUEUED = "queued", _("Waiting for a worker")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    ACTIVE = (State.QUEUED, State.RUNNING)

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs", db_index=False)
    kind = models.CharField(max_length=20)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    # The sum of the revisions that the kind follows, as they were when the work began.
    revision = models.PositiveBigIntegerField(default=0)
    # The same, for the last run that succeeded.
    completed_revision = models.PositiveBigIntegerField(null=True)
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    # Where to go on after the job has made way for another.
    checkpoint = models.JSONField(null=True)
    # Workers that died on the job in a row.
    attempts = models.PositiveSmallIntegerField(default=0)
    # Names the current run. A worker that was taken for dead finds another name here, and stops.
    claim = models.CharField(max_length=32, blank=True)
    worker = models.CharField(max_length=300, blank=True)
    # The last sign of life: a heartbeat, a message sent, or the end.
    touched_at = models.DateTimeField()
    # An unhurried job isn't started again before this.
    rests_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "kind"], name="one_job_a_kind")]

    def __str__(self) -> str:
        return f"{self.kind}: {self.state}"

    @property
    def title(self) -> str:
        return str(KINDS[self.kind].title)

    @property
    def active(self) -> bool:
        return self.state in self.ACTIVE

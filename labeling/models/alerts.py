import uuid
from datetime import date
from zoneinfo import ZoneInfo

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from labeling.models.images import Source
from labeling.models.projects import Project


class AlertRule(models.Model):
    class Kind(models.TextChoices):
        CLASS = "class", _("A class holds")
        SILENT = "silent", _("A source falls silent")
        UNFAMILIAR = "unfamiliar", _("Frames are unlike the training images")

    project = models.ForeignKey(Project, models.CASCADE, related_name="alert_rules")
    # Null for each of the project's sources.
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    # The keys of the classes that count.
    classes = models.JSONField(default=list)
    # So many in a row start an alert, and so many others end it.
    frames = models.PositiveSmallIntegerField(default=3)
    # Of silence.
    minutes = models.PositiveIntegerField(default=30)
    emails = models.JSONField(default=list)
    webhook = models.CharField(max_length=2000, blank=True)
    secret = models.CharField(max_length=100, blank=True)
    # That of its emails.
    language = models.CharField(max_length=10)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.get_kind_display()


class Alert(models.Model):
    """One episode in which a rule held for a source."""

    class EndReason(models.TextChoices):
        RECOVERED = "recovered", _("The condition no longer holds.")
        NO_FRAMES = "no-frames", _("The source stopped sending frames.")
        NOT_LIVE = "not-live", _("The source is no longer live.")
        RULE_CHANGED = "rule-changed", _("The rule was changed.")
        RULE_REMOVED = "rule-removed", _("The rule was removed.")

    rule = models.ForeignKey(AlertRule, models.SET_NULL, null=True, related_name="alerts")
    source = models.ForeignKey(Source, models.CASCADE, related_name="alerts")
    # As the rule had them then.
    kind = models.CharField(max_length=10, choices=AlertRule.Kind)
    classes = models.JSONField(default=list)
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    # Empty while the alert is open, and if it ended before reasons were recorded.
    end_reason = models.CharField(max_length=20, choices=EndReason, blank=True, default="")
    # The time of the frame that started or ended it. Only later frames can change anything.
    decided_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["rule", "source"], condition=models.Q(ended_at=None), name="one_open_alert"
            )
        ]

    def __str__(self) -> str:
        return f"alert {self.pk}"

    @property
    def is_interrupted(self) -> bool:
        """Whether the alert ended without evidence that its condition had cleared."""
        return self.end_reason not in ("", self.EndReason.RECOVERED)

    @property
    def local_day(self) -> date:
        return self.started_at.astimezone(ZoneInfo(self.source.timezone)).date()


class Delivery(models.Model):
    """Telling one address that an alert has started or ended."""

    class Event(models.TextChoices):
        STARTED = "started"
        ENDED = "ended"

    # The same in each attempt, so that a receiver can tell a repeat.
    uid = models.UUIDField(default=uuid.uuid4)
    alert = models.ForeignKey(Alert, models.CASCADE, related_name="deliveries")
    event = models.CharField(max_length=10, choices=Event)
    # The recipient is `email` or `webhook`. These are copied from the rule, so that the end can be
    # sent after the rule has been changed or removed.
    email = models.CharField(max_length=254, blank=True)
    webhook = models.CharField(max_length=2000, blank=True, default="")
    secret = models.CharField(max_length=100, blank=True, default="")
    language = models.CharField(max_length=10, default="en")
    attempts = models.PositiveSmallIntegerField(default=0)
    # Null once it has been sent, or given up.
    due_at = models.DateTimeField(null=True, db_index=True)
    sent_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.event} to {self.email or 'the webhook'}"

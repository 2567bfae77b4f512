"""Queuing an alert's start and end for its recipients. Callers hold the project's lock."""

from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from labeling.models import Alert, AlertRule, Delivery

Event = Delivery.Event


def queue_start(alert: Alert, rule: AlertRule) -> None:
    """Queue the start of `alert` for each recipient of `rule` that has no such delivery yet."""
    existing = set(alert.deliveries.filter(event=Event.STARTED).values_list("email", "webhook"))
    recipients = [(email, "") for email in rule.emails]
    if rule.webhook:
        recipients.append(("", rule.webhook))
    Delivery.objects.bulk_create(
        Delivery(
            alert=alert,
            event=Event.STARTED,
            email=email,
            webhook=webhook,
            secret=rule.secret if webhook else "",
            language=rule.language,
            due_at=timezone.now(),
        )
        for email, webhook in recipients
        if (email, webhook) not in existing
    )


def end_alert(
    alert: Alert, reason: Alert.EndReason, *, ended_at: datetime, decided_at: datetime
) -> None:
    """End `alert` if it is still open, and queue its end for every recipient of its start."""
    values = {"ended_at": ended_at, "decided_at": decided_at, "end_reason": reason}
    vars(alert).update(values)
    if not Alert.objects.filter(pk=alert.pk, ended_at=None).update(**values):
        return
    starts = alert.deliveries.filter(event=Event.STARTED).order_by("pk")
    Delivery.objects.bulk_create(
        Delivery(alert=alert, event=Event.ENDED, due_at=timezone.now(), **recipient)
        for recipient in starts.values("email", "webhook", "secret", "language")
    )


def update_recipients(rule: AlertRule) -> None:
    """Apply the current recipients of `rule` to its alerts.

    A removed recipient whose start is still pending gets neither message. A new recipient gets the
    start of each open alert. A new webhook also gets the previous one's pending alerts.
    """
    pending_starts = Delivery.objects.filter(
        alert__rule=rule, event=Event.STARTED, due_at__isnull=False
    )
    is_current = Q(email__in=rule.emails) | Q(email="", webhook=rule.webhook)
    for start in pending_starts.exclude(is_current):
        deliveries = Delivery.objects.filter(alert=start.alert_id)
        obsolete = deliveries.filter(email=start.email, webhook=start.webhook)
        if start.webhook and rule.webhook and not deliveries.filter(webhook=rule.webhook).exists():
            obsolete.update(webhook=rule.webhook, secret=rule.secret, due_at=timezone.now())
        else:
            obsolete.delete()
    for alert in rule.alerts.filter(ended_at=None):
        queue_start(alert, rule)

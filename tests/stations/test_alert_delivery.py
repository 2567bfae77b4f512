"""Sending alerts to real mail and webhook servers."""

from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps

from labeling import migrations
from labeling.models import Delivery
from labeling.stations.alerts.deliveries import deliver_due
from tests.services import free_port
from tests.stations.receivers import mail_server, webhook_receiver

EMAIL = "duty@example.org"


def send_deliveries():
    """Run two delivery rounds, and return each delivery's state and error."""
    deliver_due()
    deliver_due()
    return [
        ("sent" if each.sent_at else "pending" if each.due_at else "failed", each.error)
        for each in Delivery.objects.order_by("pk")
    ]


@pytest.mark.parametrize(
    ("status", "first_state", "second_state"),
    [
        *((status, "failed", "sent") for status in (302, 401, 404, 410, 501)),
        *((status, "pending", "pending") for status in (408, 429, 503)),
    ],
)
def test_only_transient_http_errors_are_retried(queue_alert, status, first_state, second_state):
    queue_alert(webhook=f"http://127.0.0.1:{(port := free_port())}/")

    with webhook_receiver(port, [status]):
        assert send_deliveries() == [(first_state, f"HTTP {status}"), (second_state, "")]


@pytest.mark.parametrize(
    ("code", "first_state", "second_state"), [(550, "failed", "sent"), (451, "pending", "pending")]
)
def test_only_transient_smtp_errors_are_retried(
    queue_alert, mail_port, code, first_state, second_state
):
    queue_alert(emails=[EMAIL])

    with mail_server(mail_port, [f"{code} Rejected"]):
        assert send_deliveries() == [(first_state, f"SMTP {code}"), (second_state, "")]


def test_deliveries_queued_before_upgrade_reach_webhook(queue_alert):
    queue_alert(webhook=f"http://127.0.0.1:{(port := free_port())}/")
    Delivery.objects.update(webhook="", secret="")
    (path,) = Path(migrations.__file__).parent.glob("*_alert_recipients.py")

    import_module(f"labeling.migrations.{path.stem}").copy_recipients_from_rules(apps, None)

    with webhook_receiver(port):
        assert send_deliveries() == [("sent", "")] * 2

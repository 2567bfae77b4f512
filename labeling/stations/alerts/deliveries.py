"""Sending alerts by email and by signed webhook, with retries after transient errors."""

import base64
import hmac
import json
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import urllib3
from django.conf import settings
from django.core.mail import EmailMessage, mailers
from django.db.models import BigIntegerField, Exists, OuterRef
from django.db.models.functions import Coalesce
from django.urls import reverse
from django.utils import timezone, translation

from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.models import Delivery
from labeling.sanitizing import sanitize_mail_line
from labeling.stations.alerts.failures import WebhookStatusError, classify_failure
from labeling.stations.alerts.rules import SECRET_PREFIX
from labeling.stations.alerts.wording import sentence

TIMEOUT_SECONDS = 10
# The wait doubles from the first to the longest. So many attempts take about a day.
FIRST_WAIT, LONGEST_WAIT, MAX_ATTEMPTS = timedelta(seconds=5), timedelta(minutes=15), 104
# A sender that has been at it for this long is thought to be dead.
LEASE = timedelta(minutes=2)
AT_ONCE = 16


def deliver_due() -> None:
    """Send the due deliveries. For each rule, source and recipient, they are sent in order."""
    # The alerts of removed rules share the key 0, since NULL doesn't equal NULL.
    pending = Delivery.objects.filter(due_at__isnull=False).annotate(
        rule_key=Coalesce("alert__rule", 0, output_field=BigIntegerField())
    )
    earlier = pending.filter(
        rule_key=OuterRef("rule_key"),
        alert__source=OuterRef("alert__source"),
        email=OuterRef("email"),
        webhook=OuterRef("webhook"),
        pk__lt=OuterRef("pk"),
    )
    due = pending.filter(~Exists(earlier), due_at__lte=timezone.now()).order_by("due_at")
    claimed = list(filter(_claim, due.select_related("alert__source__project")[:AT_ONCE]))
    with ThreadPoolExecutor(AT_ONCE) as pool:
        attempts: list[tuple[Delivery, Future[object]]] = []
        for delivery in claimed:
            try:
                attempts.append((delivery, pool.submit(_sender(delivery))))
            except RefusedError as error:
                _note(delivery, error)
        for submitted, attempt in attempts:
            _note(submitted, attempt.exception())


def _claim(delivery: Delivery) -> bool:
    row = Delivery.objects.filter(pk=delivery.pk, attempts=delivery.attempts, due_at__isnull=False)
    delivery.attempts += 1
    return bool(row.update(attempts=delivery.attempts, due_at=timezone.now() + LEASE))


def _note(delivery: Delivery, error: BaseException | None) -> None:
    row = Delivery.objects.filter(pk=delivery.pk, webhook=delivery.webhook, due_at__isnull=False)
    if error is None:
        row.update(due_at=None, sent_at=timezone.now(), error="")
        return
    wait = min(FIRST_WAIT * 2 ** min(delivery.attempts - 1, 20), LONGEST_WAIT)
    failure = classify_failure(error)
    is_final = failure.is_permanent or delivery.attempts >= MAX_ATTEMPTS
    row.update(due_at=None if is_final else timezone.now() + wait, error=failure.summary)


def _sender(delivery: Delivery) -> Callable[[], object]:
    """What it gives doesn't use the database, so a thread may call it."""
    alert, source = delivery.alert, delivery.alert.source
    project = source.project
    ended = delivery.event == Delivery.Event.ENDED
    link = settings.SITE_URL and settings.SITE_URL + reverse(
        "station", args=[project.slug, source.pk]
    )
    with translation.override(delivery.language):
        text = sentence(alert, ClassFinder(project), ended=ended)
    if delivery.email:
        subject = sanitize_mail_line(f"[{project.name}] {text}")
        body = "\n".join(map(sanitize_mail_line, (project.name, text, "", link))).strip()
        headers = {"Message-ID": f"<{delivery.uid}@skysite>"}
        return partial(
            _send_mail, EmailMessage(subject, body, to=[delivery.email], headers=headers)
        )
    facts = {
        "type": f"alert.{delivery.event}",
        "text": text,
        "alert": alert.pk,
        "kind": alert.kind,
        "classes": alert.classes,
        "project": project.slug,
        "source": source.name,
        "source_id": source.pk,
        "started_at": alert.started_at.isoformat(),
        "ended_at": alert.ended_at.isoformat() if ended and alert.ended_at else None,
        "end_reason": (ended and alert.end_reason) or None,
        "url": link or None,
    }
    return partial(_post, delivery, json.dumps(facts))


def _send_mail(message: EmailMessage) -> None:
    """Send `message`. Unlike `message.send`, this closes the connection after a failed login."""
    with mailers.default as mailer:
        mailer.send_messages([message])


def _post(delivery: Delivery, body: str) -> None:
    """Signed as the Standard Webhooks specification says. A redirect isn't followed."""
    uid, now = str(delivery.uid), str(int(time.time()))
    key = base64.b64decode(delivery.secret.removeprefix(SECRET_PREFIX))
    signature = base64.b64encode(
        hmac.digest(key, f"{uid}.{now}.{body}".encode(), "sha256")
    ).decode()
    headers = {
        "Content-Type": "application/json",
        "webhook-id": uid,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{signature}",
    }
    with urllib3.PoolManager(retries=False, timeout=TIMEOUT_SECONDS) as pool:
        reply = pool.request(
            "POST", delivery.webhook, body=body, headers=headers, preload_content=False
        )
        reply.close()
    if not 200 <= reply.status < 300:
        raise WebhookStatusError(reply.status)

"""Adding, changing and removing alert rules."""

import base64
import secrets
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import serializers

from labeling import roles
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.fields import StrictSerializer, validated
from labeling.language import current_language
from labeling.models import Alert, AlertRule, Project
from labeling.stations.alerts.episodes import matches_latest_frame
from labeling.stations.alerts.notifications import end_alert, update_recipients

Kind = AlertRule.Kind
SECRET_PREFIX = "whsec_"
MOST_FRAMES, MOST_EMAILS, MOST_RULES = 200, 20, 100
# The built-in classes that are worth an alert.
ALARMING = {"abnormal", "heavy", "violent"}
# One odd frame is common, so these take more in a row.
UNFAMILIAR_FRAMES = 10


class RuleChanges(StrictSerializer):
    kind = serializers.ChoiceField(Kind.choices)
    source = serializers.CharField(
        required=False,
        allow_blank=True,
        allow_null=True,
        help_text="Its name. Without one, every source.",
    )  # type: ignore[assignment]
    classes = serializers.ListField(child=serializers.CharField(), required=False)
    frames = serializers.IntegerField(min_value=1, max_value=MOST_FRAMES, required=False)
    minutes = serializers.IntegerField(
        min_value=1, max_value=100_000, required=False, help_text="Of silence."
    )
    emails = serializers.ListField(
        child=serializers.EmailField(max_length=254), max_length=MOST_EMAILS, required=False
    )
    webhook = serializers.CharField(
        max_length=2000, allow_blank=True, required=False, help_text="Only a site admin may set it."
    )


def add_usual_rules(project: Project) -> None:
    """For a project's first live source. They only show on the site."""
    if project.alert_rules.exists():
        return
    alarming = [each.key for each in project.classes.in_use() if each.key in ALARMING]
    rules = [AlertRule(kind=Kind.CLASS, classes=alarming)] if alarming else []
    for rule in (
        *rules,
        AlertRule(kind=Kind.SILENT),
        AlertRule(kind=Kind.UNFAMILIAR, frames=UNFAMILIAR_FRAMES),
    ):
        rule.project, rule.language = project, current_language()
        rule.save()


@transaction.atomic
def save_rule(*, rule: AlertRule, changes: Any, by: User) -> AlertRule:
    """Apply `changes` to a new or stored `rule`, and return the stored rule.

    If a new rule equals an existing one, that one is returned, so a repeated request adds nothing.
    """
    project, given = rule.project, validated(RuleChanges, changes, partial=bool(rule.pk))
    project.lock()
    if rule.pk:
        if not (stored := project.alert_rules.filter(pk=rule.pk).first()):
            raise RefusedError(Alert.EndReason.RULE_REMOVED.label)
        rule = stored
    if "source" in given:
        name = given.pop("source")
        rule.source = project.sources.filter(name=name).first() if name else None
        if name and not rule.source:
            raise RefusedError(_("There is no source “%(name)s”.") % {"name": name})
    if (address := given.pop("webhook", rule.webhook)) != rule.webhook:
        _set_webhook(rule, address, by)
    if given.get("emails") and not settings.EMAIL_URL:
        raise RefusedError(
            _("The server can't send email. Its administrator can set SKYSITE_EMAIL_URL.")
        )
    vars(rule).update(given, language=current_language())
    finder = ClassFinder(project)
    rule.emails = list(dict.fromkeys(rule.emails))
    rule.classes = list(
        dict.fromkeys(finder.find(name).key for name in rule.classes if rule.kind == Kind.CLASS)
    )
    if rule.kind == Kind.CLASS and not rule.classes:
        raise RefusedError(_("Choose the classes that raise the alert."))
    if not rule.pk:
        existing_rules = list(project.alert_rules.all())
        for existing in existing_rules:
            if _get_identity(existing) == _get_identity(rule):
                return existing
        if len(existing_rules) >= MOST_RULES:
            raise RefusedError(_("A project may have %(n)s alert rules.") % {"n": MOST_RULES})
    rule.save()
    for alert in rule.alerts.filter(ended_at=None):
        if _still_applies(rule, alert):
            rule.alerts.filter(pk=alert.pk).update(classes=rule.classes)
        else:
            _end_now(alert, Alert.EndReason.RULE_CHANGED)
    update_recipients(rule)
    return rule


def _get_identity(rule: AlertRule) -> tuple[object, ...]:
    """Return the values that are equal for rules which send the same messages."""
    threshold = rule.minutes if rule.kind == Kind.SILENT else rule.frames
    return rule.kind, rule.source_id, set(rule.classes), threshold, set(rule.emails), rule.webhook


def _still_applies(rule: AlertRule, alert: Alert) -> bool:
    """Return whether the edited `rule` covers the open `alert`, so that its episode continues."""
    if rule.kind != alert.kind or rule.source_id not in (None, alert.source_id):
        return False
    return set(alert.classes) <= set(rule.classes) or matches_latest_frame(rule, alert.source)


def _set_webhook(rule: AlertRule, address: str, by: User) -> None:
    """The server would call any address, those inside its own network included."""
    roles.require_site_admin(by)
    try:
        parts = urlsplit(address)
        fit = (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and not parts.username
        )
    except ValueError:
        fit = False
    if address and not (fit and address.isprintable() and " " not in address):
        raise RefusedError(
            _("A webhook's address starts with http:// or https://, and has no user name in it.")
        )
    rule.webhook = address
    rule.secret = address and (
        rule.secret or SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    )


@transaction.atomic
def remove_rule(*, rule: AlertRule) -> None:
    """Delete `rule` and end its open alerts. The alerts stay listed, and their ends are sent."""
    rule.project.lock()
    for alert in rule.alerts.filter(ended_at=None):
        _end_now(alert, Alert.EndReason.RULE_REMOVED)
    rule.delete()


def _end_now(alert: Alert, reason: Alert.EndReason) -> None:
    now = timezone.now()
    end_alert(alert, reason, ended_at=now, decided_at=now)

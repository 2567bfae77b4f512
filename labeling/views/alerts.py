"""The page of alerts and their rules."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from labeling.classes import ClassFinder
from labeling.models import Alert, AlertRule, Project, Role
from labeling.stations.alerts.rules import remove_rule, save_rule
from labeling.stations.alerts.wording import alerts_of
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import refusal_as_message

LISTED = 50


@role_required(Role.REVIEWER)
def alerts(request: SignedInRequest, project: Project) -> HttpResponse:
    finder = ClassFinder(project)
    context = {
        "alerts": Paginator(alerts_of(project).prefetch_related("deliveries"), LISTED).get_page(
            request.GET.get("page")
        ),
        "rules": [
            *project.alert_rules.select_related("source"),
            AlertRule(kind=AlertRule.Kind.CLASS),
        ],
        "finder": finder,
        "kinds": AlertRule.Kind.choices,
        "sources": project.sources.all(),
        "mails": bool(settings.EMAIL_URL),
    }
    return render(request, "labeling/stations/alerts.html", context)


def _changes(form: QueryDict) -> dict[str, Any]:
    changes: dict[str, Any] = {
        name: form[name]
        for name in ("kind", "source", "frames", "minutes", "webhook")
        if name in form
    }
    if "emails" in form:
        changes["emails"] = str(form["emails"]).replace(",", " ").replace(";", " ").split()
    return changes | {"classes": form.getlist("classes")}


@require_POST
@role_required(Role.ADMIN)
def rule(request: SignedInRequest, project: Project, rule_id: int | None = None) -> HttpResponse:
    """Add, change or remove a rule. Repeating a request changes nothing further."""
    target = (
        project.alert_rules.filter(pk=rule_id).first() if rule_id else AlertRule(project=project)
    )
    if rule_id and "remove" in request.POST:
        if target:
            remove_rule(rule=target)
        messages.success(request, Alert.EndReason.RULE_REMOVED.label)
    elif not target:
        messages.error(request, Alert.EndReason.RULE_REMOVED.label)
    else:
        with refusal_as_message(request):
            save_rule(rule=target, changes=_changes(request.POST), by=request.user)
            messages.success(request, _("Saved."))
    return redirect("alerts", project.slug)

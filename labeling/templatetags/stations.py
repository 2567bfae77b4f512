"""What the stations' pages draw: tables, ages and alerts."""

from datetime import datetime, timedelta
from typing import Any

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from labeling.classes import ClassFinder
from labeling.models import Alert, AlertRule
from labeling.stations.alerts import wording
from labeling.stations.tables import Table
from labeling.templatetags.skysite import tab

register = template.Library()

FORMS = {"count": "{:,}", "hours": "{:,.1f}", "amount": "{:,.1f}", "share": "{:.0%}", "text": "{}"}


def _cell(value: Any, kind: str) -> str:
    if value is None or isinstance(value, bool):
        return "–" if value is None else _("Yes") if value else _("No")
    return f"{value:%Y-%m-%d %H:%M}" if isinstance(value, datetime) else FORMS[kind].format(value)


@register.simple_tag
def figures(table: Table) -> SafeString:
    """Built here, since a template takes longer over a few thousand cells than all the rest."""
    head = format_html_join("", '<th scope="col">{}</th>', ([each.title] for each in table.columns))
    row = '<tr><th scope="row">{}</th>' + "<td>{}</td>" * (len(table.columns) - 1) + "</tr>"
    cells = ([_cell(value, each.kind) for value in each.values] for each in table.columns)
    body = format_html_join("", row, zip(*cells, strict=True))
    shell = '<div class="scrolls" tabindex="0" role="group" aria-label="{}">{}</div>'
    return format_html(
        shell, table.title, format_html('<table class="figures"><tr>{}</tr>{}</table>', head, body)
    )


@register.filter
def age(length: timedelta) -> str:
    seconds = length.total_seconds()
    if seconds < 120:
        return _("%(n)d s ago") % {"n": seconds}
    if seconds < 2 * 3600:
        return _("%(n)d min ago") % {"n": seconds // 60}
    if seconds < 2 * 86400:
        return _("%(n)d h ago") % {"n": seconds // 3600}
    return _("%(n)d days ago") % {"n": seconds // 86400}


@register.filter
def since_when(alert: Alert, finder: ClassFinder) -> str:
    return wording.sentence(alert, finder, ended=False)


@register.filter
def subject(about: Alert | AlertRule, finder: ClassFinder) -> str:
    return wording.subject_of(about, finder)


@register.simple_tag(takes_context=True)
def stations_tab(context: template.Context) -> SafeString:
    ongoing = wording.alerts_of(context["request"].project).filter(ended_at=None).count()
    title = format_html("{} <b>{}</b>", _("Stations"), ongoing) if ongoing else _("Stations")
    return tab(context, "stations", title, "station", "alerts")

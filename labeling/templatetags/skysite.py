from datetime import timedelta

from django import template
from django.conf import settings
from django.urls import reverse
from django.utils.html import format_html, json_script
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from labeling.models import LabelClass, Role
from labeling.review import feedback

register = template.Library()


@register.filter
def covers(role: Role, needed: str) -> bool:
    return role.covers(Role(needed))


@register.filter
def percent(share: float | None, decimals: int = 0) -> str:
    return "–" if share is None else f"{share:.{decimals}%}"


@register.filter
def clock(seconds: int) -> str:
    return str(timedelta(seconds=seconds))


@register.filter
def points(difference: float) -> str:
    return f"{round(difference * 100):+}"


@register.simple_tag(takes_context=True)
def tab(context: template.Context, page: str, title: str, *within: str) -> SafeString:
    """A link in a navigation bar. It is current on its page, and on the pages `within` it."""
    request = context["request"]
    address = reverse(page, args=[request.project.slug] if hasattr(request, "project") else [])
    current = "page" if request.resolver_match.url_name in (page, *within) else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', address, current, title)


@register.simple_tag
def swatch(label: LabelClass) -> SafeString:
    """Drawn as SVG because the Content-Security-Policy allows no inline styles."""
    return format_html(
        '<svg class="swatch" viewBox="0 0 2 2" aria-hidden="true">'
        '<circle cx="1" cy="1" r="1" fill="{}"/></svg>',
        label.colour,
    )


@register.simple_tag(takes_context=True)
def project_script(context: template.Context) -> SafeString:
    """What the page's scripts need to know of the project; see `static/js/project.js`."""
    project = context["request"].project
    classes = context.get("labels") or project.classes.all()
    facts = {
        "api": reverse("api:project", args=[project.slug]),
        "page": project.get_absolute_url(),
        "classVersion": project.class_version,
        "leaseSeconds": settings.LEASE_SECONDS,
        "classes": [[each.key, {"title": each.title, "colour": each.colour}] for each in classes],
    }
    return json_script(facts, "project")


@register.simple_tag(takes_context=True)
def feedback_tab(context: template.Context) -> SafeString:
    request = context["request"]
    unread = feedback.of(request.project, request.user).filter(read=False).count()
    title = _("Feedback")
    return tab(context, "feedback", format_html("{} <b>{}</b>", title, unread) if unread else title)

"""An alert in words, for pages and mail."""

from django.db.models import F, QuerySet
from django.db.models.lookups import IsNull
from django.utils.translation import gettext as _

from labeling.classes import ClassFinder
from labeling.models import Alert, AlertRule, Project


def alerts_of(project: Project) -> QuerySet[Alert]:
    """Those that go on, and then the newest first."""
    return (
        Alert.objects.filter(source__project=project)
        .select_related("source")
        .order_by(IsNull(F("ended_at"), False), "-pk")
    )


def subject_of(about: Alert | AlertRule, finder: ClassFinder) -> str:
    if about.kind == AlertRule.Kind.CLASS:
        return " / ".join(finder.find(key).title for key in about.classes)
    return _("No frames") if about.kind == AlertRule.Kind.SILENT else _("Unlike any labelled image")


def sentence(alert: Alert, finder: ClassFinder, *, ended: bool) -> str:
    values = {
        "source": alert.source.name,
        "what": subject_of(alert, finder),
        "start": f"{alert.started_at:%Y-%m-%d %H:%M}",
        "end": alert.ended_at and f"{alert.ended_at:%Y-%m-%d %H:%M}",
    }
    if ended and alert.is_interrupted:
        message = _("%(source)s: “%(what)s” is no longer monitored as of %(end)s UTC. %(reason)s")
        return message % (values | {"reason": alert.get_end_reason_display()})
    if ended:
        return _("%(source)s: “%(what)s” ended at %(end)s UTC") % values
    return _("%(source)s: “%(what)s” since %(start)s UTC") % values

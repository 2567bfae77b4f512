"""The stations' pages: all of them side by side, and each one's own."""

from datetime import date, timedelta
from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from rest_framework import serializers

from labeling.classes import ClassFinder
from labeling.fields import validated
from labeling.models import Project, Role, Source
from labeling.stations import charts
from labeling.stations.alerts.wording import alerts_of
from labeling.stations.comparison import compare
from labeling.stations.findings import FINDINGS, Station
from labeling.stations.now import get_current_states
from labeling.stations.record import PeriodSerializer, Record, period_of
from labeling.stations.survey_rule import DARK, change_rule
from labeling.stations.tables import Table
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import refusal_as_message
from labeling.visibility import Viewer

# A page reads changed days afresh for this long, and says so if some are left.
PATIENCE_SECONDS = 0.15
LISTED_ROWS = 100
# More sources than this are compared only when someone chooses them.
COMPARED_UNASKED = 8


class PageQuery(PeriodSerializer):
    day = serializers.DateField(required=False)


def _asked(request: SignedInRequest) -> dict[str, Any]:
    return dict(validated(PageQuery, {name: text for name, text in request.GET.items() if text}))


def _query(first: date, last: date) -> str:
    return urlencode({"since": first, "until": last})


@role_required(Role.REVIEWER)
def stations(request: SignedInRequest, project: Project) -> HttpResponse:
    finder, sources = ClassFinder(project), list(project.sources.all())
    context: dict[str, Any] = {
        "nows": get_current_states(request.viewer, sources, finder),
        "alerts": alerts_of(project).filter(ended_at=None),
        "finder": finder,
    }
    if request.headers.get("HX-Request"):
        return render(request, "labeling/stations/cards.html", context)
    chosen = request.GET.getlist("sources")
    with refusal_as_message(request):
        asked = _asked(request)
        if chosen or 1 < sum(bool(each.frame) for each in context["nows"]) <= COMPARED_UNASKED:
            comparison = compare(
                project, chosen, asked.get("since"), asked.get("until"), PATIENCE_SECONDS
            )
            period, chosen = (
                comparison.records[0].period,
                [each.source.name for each in comparison.records],
            )
            context |= {
                "table": comparison.table(),
                "chart": charts.side_by_side(comparison),
                "period": period,
                "behind": sum(each.days_behind for each in comparison.records),
                "query": urlencode(
                    {"since": period.first, "until": period.last, "sources": chosen}, doseq=True
                ),
            }
    return render(request, "labeling/stations/list.html", context | {"chosen": chosen})


def _now(viewer: Viewer, source: Source, finder: ClassFinder) -> dict[str, Any]:
    ongoing = alerts_of(source.project).filter(source=source, ended_at=None)
    refused = source.seen.exclude(refusal="").order_by("-modified")[:3]
    return {
        "source": source,
        "now": get_current_states(viewer, [source], finder)[0],
        "alerts": ongoing,
        "finder": finder,
        "refused": refused,
    }


@role_required(Role.REVIEWER)
def now(request: SignedInRequest, project: Project, source_id: int) -> HttpResponse:
    source = get_object_or_404(project.sources, pk=source_id)
    return render(
        request, "labeling/stations/now.html", _now(request.viewer, source, ClassFinder(project))
    )


@role_required(Role.REVIEWER)
def station(request: SignedInRequest, project: Project, source_id: int) -> HttpResponse:
    source, finder = get_object_or_404(project.sources, pk=source_id), ClassFinder(project)
    context = _now(request.viewer, source, finder)
    with refusal_as_message(request):
        asked = _asked(request)
        period = period_of([source], asked.get("since"), asked.get("until"))
        day = asked.get("day") or period.last
        if not period.first <= day <= period.last:
            period = period_of([source], date(day.year, 1, 1), date(day.year, 12, 31))
        context |= _history(Record(source, period, finder, PATIENCE_SECONDS), day)
    return render(request, "labeling/stations/station.html", context)


def _history(record: Record, day: date) -> dict[str, Any]:
    period, found = record.period, Station(record)
    query, month = (
        _query(period.first, period.last),
        period.dates[period.months[day.replace(day=1)]],
    )
    link, place = f"?{query}&day=", period.dates.index(day)
    tables = {key: each.make(found) for key, each in FINDINGS.items() if each.applies(found)}
    return {
        "period": period,
        "query": query,
        "day": day,
        "day_query": _query(day, day),
        "month_query": _query(month[0], month[-1]),
        "earlier": day - timedelta(1),
        "later": day + timedelta(1),
        "bounds": period.midnights[place : place + 2].astype(int).tolist(),
        "behind": record.days_behind,
        "calendar": charts.calendar(record, link),
        "month": charts.timeline(record, month[0], month[-1], link),
        "timeline": charts.timeline(record, day, day),
        "monthly": {key: each for key, each in tables.items() if FINDINGS[key].monthly},
        "daily": {
            key: _in_month(each, day) for key, each in tables.items() if not FINDINGS[key].monthly
        },
        "rule": found.rule,
        "classes": record.finder.in_use(),
        "dark": DARK,
    }


def _in_month(table: Table, day: date) -> Table:
    inside = [(each.year, each.month) == (day.year, day.month) for each in table.columns[0].values]
    places = [n for n, each in enumerate(inside) if each][-LISTED_ROWS:]
    return table.where(n in places for n in range(len(inside)))


@require_POST
@role_required(Role.ADMIN)
def survey_rule(request: SignedInRequest, project: Project, source_id: int) -> HttpResponse:
    form = request.POST
    changes: dict[str, Any] = {name: form.getlist(name) for name in ("clear", "unusable")}
    changes |= {
        name: form[name]
        for name in ("day_above", "night_below", "clear_share", "least_observed")
        if name in form
    }
    with refusal_as_message(request):
        change_rule(project=project, changes=changes)
    return redirect("station", project.slug, source_id)

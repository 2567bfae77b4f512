"""The pages for bringing data in: the forms, and each import's preview and report."""

from itertools import islice
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from labeling.classes import ClassFinder
from labeling.exchange.gauge.limits import Limits
from labeling.exchange.gauge.meanings import READINGS, UNITS
from labeling.exchange.gauge.stamps import ORDERS
from labeling.fields import validated
from labeling.imports import control, rain, reports
from labeling.imports.options import SERIALIZERS, WindowSerializer
from labeling.models import Import, Project, Role
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import get_uploaded_file, refusal_as_message
from labeling.views.overview import TIME_ZONES

LISTED = 30
LINES = 200


def _options(kind: str, form: QueryDict) -> dict[str, Any]:
    """A form gives each pair of a mapping as `name` and `name_value`."""
    fields = SERIALIZERS[kind]().fields if kind in SERIALIZERS else {}
    options: dict[str, Any] = {name: form[name] for name in fields if name in form}
    for name in {"classes", "limits"} & set(options):
        pairs = zip(form.getlist(name), form.getlist(f"{name}_value"), strict=False)
        options[name] = {
            key: value for key, value in pairs if (value != "?" if name == "classes" else value)
        }
    blanks = {"tip_mm": None, "offset": 0}
    return options | {name: blank for name, blank in blanks.items() if options.get(name) == ""}


@role_required(Role.ADMIN)
def imports(request: SignedInRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        kind = request.POST.get("kind", "")
        with refusal_as_message(request):
            item = control.start(
                project=project,
                kind=kind,
                by=request.user,
                file=get_uploaded_file(request, "file"),
                split_table=get_uploaded_file(request, "split_table"),
                source=request.POST.get("source", ""),
                options=_options(kind, request.POST),
            )
            return redirect(item)
    context = {
        "imports": Paginator(control.imports_of(project), LISTED).get_page(request.GET.get("page")),
        "sources": project.sources.all(),
        "zones": TIME_ZONES,
        "roots": settings.FOLDER_ROOTS,
        "sent": request.POST,
    }
    return render(request, "labeling/imports/list.html", context)


@role_required(Role.ADMIN)
def one(request: SignedInRequest, project: Project, import_id: int) -> HttpResponse:
    item = get_object_or_404(control.imports_of(project), pk=import_id)
    if request.method == "POST":
        with refusal_as_message(request):
            control.decide(
                item=item,
                options=_options(item.kind, request.POST),
                applies="apply" in request.POST,
            )
        return redirect(item)
    if request.headers.get("HX-Request") and not item.active:
        return HttpResponse(headers={"HX-Refresh": "true"})
    finder, asked = ClassFinder(project), request.GET.get("status", "")
    troubles = [each for each in reports.TROUBLES if each in item.tally]
    only = [asked] if asked in item.tally else troubles
    decided = item.options.get("classes", {})
    context = {
        "item": item,
        "lines": [] if item.active else list(islice(reports.lines(item, only), LINES)),
        "listed": sum(item.tally[each] for each in only) or item.done,
        "only": only,
        "split": reports.get_split_report(item),
        "label_columns": item.preview.get("columns")
        or (item.preview.get("asks") or {}).get("choices"),
        "classes": finder.in_use(),
        "counts": [
            (finder.find(key), n) for key, n in item.preview.get("classes", ()) if finder.get(key)
        ],
        "unknown": [
            (name, n, decided.get(name, "?")) for name, n in item.preview.get("unknown", ())
        ],
    }
    if item.kind == Import.Kind.GAUGE:
        starts = Limits(finder, item.options.get("limits")).starts
        context["readings"] = _readings(item)
        context["limits"] = [(each, starts.get(each)) for each in finder.in_use()]
    return render(request, "labeling/imports/one.html", context)


def _readings(item: Import) -> list[tuple[str, str, list[tuple[str, str]], str, str]]:
    """The questions about a gauge's log: (option, title, choices, the choice, what was found)."""
    questions = {
        "reading": (
            _("Each number is"),
            READINGS,
            (_("the rain since the last line"), _("a running total"), _("a rate an hour")),
        ),
        "unit": (_("Unit"), UNITS, ("mm", "cm", _("inches"), _("tips"))),
        "date_order": (_("Dates are written"), ORDERS, ("31/12/99", "12/31/99", "99/12/31")),
    }
    return [
        (
            name,
            title,
            list(zip(values, words, strict=True)),
            item.options.get(name, ""),
            "–"
            if item.options.get(name)
            else dict(zip(values, words, strict=True)).get(item.preview.get(name), "–"),
        )
        for name, (title, values, words) in questions.items()
    ]


@role_required(Role.ADMIN)
def chart(request: SignedInRequest, project: Project, import_id: int) -> HttpResponse:
    item = get_object_or_404(control.imports_of(project), pk=import_id)
    context: dict[str, Any] = {"item": item}
    with refusal_as_message(request):
        window = validated(
            WindowSerializer, {name: text for name, text in request.GET.items() if text}
        )
        context |= window | {"series": rain.window(item, **window)}
    return render(request, "labeling/imports/chart.html", context)


@require_POST
@role_required(Role.ADMIN)
def act(request: SignedInRequest, project: Project, import_id: int, action: str) -> HttpResponse:
    item = get_object_or_404(project.imports, pk=import_id)
    with refusal_as_message(request):
        control.ACTIONS[action](item=item, by=request.user)
    return redirect(item)


@require_POST
@role_required(Role.ADMIN)
def delete(request: SignedInRequest, project: Project, import_id: int) -> HttpResponse:
    control.delete(item=get_object_or_404(project.imports, pk=import_id))
    messages.success(request, _("The report has been removed. No image or label was."))
    return redirect("imports", project.slug)

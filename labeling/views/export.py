"""The page from which labels are downloaded."""

from typing import Any

from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import render

from labeling.exchange.out.formats import FORMATS, select
from labeling.models import Project, Role
from labeling.progress import counts_of
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import refusal_as_message


@role_required(Role.REVIEWER)
def export(request: SignedInRequest, project: Project) -> HttpResponse:
    context: dict[str, Any] = {"formats": FORMATS}
    with refusal_as_message(request):
        selection = select(request.viewer, request.GET.dict())
        if selection.filters:
            counts = selection.images.aggregate(images=Count("pk"), labelled=Count("verdict"))
        else:
            kinds = {"images": "states", "labelled": "classes"}
            counts = {name: counts_of(project, kind).total() for name, kind in kinds.items()}
        context |= counts | {"selection": selection}
    return render(request, "labeling/export.html", context)

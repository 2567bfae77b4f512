"""The page for labelling one image at a time. Its script talks to the API."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from labeling.api.queue import read_blind_filter
from labeling.browse.guide import guide_for
from labeling.models import Project, Role, Slot
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import refusal_as_message


@role_required(Role.ANNOTATOR)
def label(request: SignedInRequest, project: Project) -> HttpResponse:
    with refusal_as_message(request):
        context = {
            "only": read_blind_filter(request.GET),
            "guide": guide_for(request.viewer),
            "reasons": dict(Slot.Reason.choices),
        }
        return render(request, "labeling/label.html", context)
    return redirect("label", project.slug)


@role_required(Role.ANNOTATOR)
def practice(request: SignedInRequest, project: Project) -> HttpResponse:
    return render(request, "labeling/practice.html", {"guide": guide_for(request.viewer)})

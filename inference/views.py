"""The pages that show what a model makes of one picture. Their scripts talk to the API."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from inference import explaining, registry
from inference.apps import TRY
from labeling.jobs import revisions
from labeling.models import Project, Role
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import refusal_as_message


@role_required(Role.ANNOTATOR)
def try_picture(request: SignedInRequest, project: Project) -> HttpResponse:
    if has_model := registry.in_charge(project) is not None:
        revisions.announce_alone(project, TRY)
    return render(request, "inference/try.html", {"has_model": has_model})


@role_required(Role.ANNOTATOR)
def explain(request: SignedInRequest, project: Project, image_id: int) -> HttpResponse:
    with refusal_as_message(request):
        context = {
            "card": explaining.card_to_explain(request.viewer, image_id),
            "version": registry.find(project, request.GET.get("model") or None),
            "versions": [e for e in registry.offered(project) if e.is_live or e.works],
        }
        return render(request, "inference/explain.html", context)
    return redirect("image", project.slug, image_id)

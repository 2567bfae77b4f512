"""Adding a source, and its settings."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from labeling.browse.cards import cards
from labeling.ingest.sources import add_source
from labeling.links import whole_link
from labeling.models import Project, Role, Source
from labeling.regions import OVERRUN, Shape
from labeling.stations.live.settings import configure, issue_token, revoke_token
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import PercentField, refusal_as_message, refusal_on


class RegionForm(forms.Form):
    shape = forms.ChoiceField(
        label=gettext_lazy("Shape"),
        choices=[("", gettext_lazy("The whole frame")), *Shape.choices],
        required=False,
    )
    left = PercentField(label=gettext_lazy("Left, %"), initial=0, least=-OVERRUN)
    top = PercentField(label=gettext_lazy("Top, %"), initial=0, least=-OVERRUN)
    right = PercentField(label=gettext_lazy("Right, %"), initial=1, most=1 + OVERRUN)
    bottom = PercentField(label=gettext_lazy("Bottom, %"), initial=1, most=1 + OVERRUN)


class SourceForm(forms.Form):
    folder = forms.CharField(
        label=gettext_lazy("Folder to watch"),
        help_text=gettext_lazy(
            "A folder on the server, under SKYSITE_FOLDER_ROOTS. Skysite only reads it."
        ),
        max_length=1024,
        required=False,
    )
    latitude = forms.FloatField(
        label=gettext_lazy("Latitude, degrees north"), min_value=-90, max_value=90, required=False
    )
    longitude = forms.FloatField(
        label=gettext_lazy("Longitude, degrees east"), min_value=-180, max_value=180, required=False
    )
    sure_from = PercentField(label=gettext_lazy("The model is unsure below, in percent"))
    stale_minutes = forms.IntegerField(
        label=gettext_lazy("A frame is stale after, in minutes"),
        help_text=gettext_lazy("If empty, once three more frames are overdue."),
        min_value=1,
        max_value=10_000,
        required=False,
    )
    time_pattern = forms.CharField(
        label=gettext_lazy("Time pattern"),
        help_text=gettext_lazy(
            "Only for paths whose times aren't recognised. Use the codes of strftime, and * for "
            "any text. Images that are here already get their times too."
        ),
        widget=forms.TextInput({"placeholder": "%d%m%y_%H%M%S"}),
        max_length=200,
        required=False,
    )
    elevations = forms.CharField(
        label=gettext_lazy("A radar’s elevations to draw, in degrees"),
        help_text=gettext_lazy(
            "With none, the lowest. They hold for volumes that arrive from now on."
        ),
        widget=forms.TextInput({"placeholder": "0.5, 1.5"}),
        required=False,
    )


@require_POST
@role_required(Role.ADMIN)
def add(request: SignedInRequest, project: Project) -> HttpResponse:
    with refusal_as_message(request):
        added = add_source(
            project, name=request.POST.get("name", ""), timezone=request.POST.get("timezone", "")
        )
        return redirect("source", project.slug, added.pk)
    return redirect("settings", project.slug)


@role_required(Role.ADMIN)
def source(request: SignedInRequest, project: Project, source_id: int) -> HttpResponse:
    found = get_object_or_404(project.sources, pk=source_id)
    drawn = "shape" in request.POST
    sent = RegionForm(request.POST) if drawn else SourceForm(request.POST or None)
    if sent.is_valid():
        with refusal_on(sent):
            given = sent.cleaned_data
            configure(
                source=found,
                changes={"region": given if given["shape"] else None} if drawn else given,
            )
            messages.success(request, _("Saved."))
            return redirect("source", project.slug, source_id)
    found.refresh_from_db()
    return _page(request, found, {"form" if drawn else "details": sent} if sent.is_bound else {})


@require_POST
@never_cache
@role_required(Role.ADMIN)
def token(request: SignedInRequest, project: Project, source_id: int) -> HttpResponse:
    found = get_object_or_404(project.sources, pk=source_id)
    if "revoke" in request.POST:
        revoke_token(source=found)
        return redirect("source", project.slug, source_id)
    address = whole_link(request, reverse("api:send-frames"))
    return _page(request, found, {"token": issue_token(source=found), "address": address})


def _page(request: SignedInRequest, found: Source, more: dict[str, Any]) -> HttpResponse:
    current = vars(found) | {"elevations": ", ".join(f"{each:g}" for each in found.elevations)}
    newest = (
        request.project.images.filter(source=found).order_by("-time").values_list("pk", flat=True)
    )
    context = {
        "source": found,
        "form": RegionForm(initial=found.region),
        "details": SourceForm(initial=current),
        "frames": cards(request.viewer, list(newest[:1])),
    }
    return render(request, "labeling/source.html", context | more)

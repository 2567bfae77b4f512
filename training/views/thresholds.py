"""The page on which a class gets its threshold."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _

from inference import registry
from labeling import roles
from labeling.models import Project, Role
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import PercentField, refusal_on
from training.judging import alarms


class ThresholdForm(forms.Form):
    threshold = PercentField(
        label=_("Another threshold, in percent"),
        least=alarms.THRESHOLDS[0],
        most=alarms.THRESHOLDS[1],
    )


@role_required(Role.REVIEWER)
def threshold(request: SignedInRequest, project: Project, class_id: int) -> HttpResponse:
    label = get_object_or_404(project.classes.in_use(), pk=class_id)
    form = ThresholdForm(request.POST if request.method == "POST" else None)
    if form.is_bound:
        roles.require(request.role, Role.ADMIN)
    if "none" in request.POST or form.is_valid():
        with refusal_on(form):
            given = {"threshold": None} if "none" in request.POST else form.cleaned_data
            alarms.set_threshold(label=label, given=given)
            return redirect("threshold", project.slug, class_id)
    context = {
        "label": label,
        "form": form,
        "outlook": alarms.outlook(label),
        "version": registry.in_charge(project),
    }
    return render(request, "training/threshold.html", context)

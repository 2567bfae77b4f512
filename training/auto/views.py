"""The auto-accept page."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from labeling.models import Project, Role
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import PercentField, refusal_as_message, refusal_on
from training.auto import proposals, watch
from training.auto.advice import describe_missing_evidence
from training.models import Acceptance

SHOWN = 10


class TermsForm(forms.Form):
    precision = PercentField(
        label=_("Precision, in percent"),
        help_text=_(
            "At least this share of each class's automatic labels is right, 19 times in 20."
        ),
        initial=proposals.USUAL_PRECISION,
        least=proposals.PRECISIONS[0],
        most=proposals.PRECISIONS[1],
    )
    buried = PercentField(
        label=_("Most of a class that may be buried, in percent"),
        help_text=_("A rare class could vanish into a common one, and barely hurt its precision."),
        initial=proposals.USUAL_BURIED,
        least=proposals.BURIED[0],
        most=proposals.BURIED[1],
    )


@role_required(Role.ADMIN)
def auto_accept(request: SignedInRequest, project: Project) -> HttpResponse:
    rounds = list(project.acceptances.select_related("version").order_by("-pk")[:SHOWN])
    form = TermsForm(request.POST or None, initial=vars(rounds[0]) if rounds else None)
    if form.is_valid():
        terms = form.cleaned_data | {"unprotected": request.POST.getlist("unprotected")}
        with refusal_on(form):
            proposals.propose(project=project, by=request.user, terms=terms)
            return redirect("auto-accept", project.slug)
    context = {
        "form": form,
        "obstacle": "" if form.errors else proposals.describe_obstacle(project),
        "is_outdated": bool(rounds) and proposals.is_outdated(rounds[0]),
        "sample_size": proposals.SAMPLE,
        "protected": rounds[0].protected if rounds else None,
        "rounds": [
            (
                each,
                [
                    (row, watch.tally(row), describe_missing_evidence(row))
                    for row in each.classes.all()
                ],
            )
            for each in rounds
        ],
        "running": any(each.state == Acceptance.State.RUNNING for each in rounds),
    }
    return render(request, "training/auto_accept.html", context)


@require_POST
@role_required(Role.ADMIN)
def decide(request: SignedInRequest, project: Project, acceptance_id: int) -> HttpResponse:
    acceptance = get_object_or_404(project.acceptances, pk=acceptance_id)
    with refusal_as_message(request):
        if "apply" in request.POST:
            proposals.apply(acceptance=acceptance)
        elif "withdraw" in request.POST:
            watch.withdraw(acceptance=acceptance, by=request.user)
    return redirect("auto-accept", project.slug)

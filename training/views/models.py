"""The pages on which models are compared and judged, and put in charge."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from inference import charge, registry, unpacking
from inference.models import FIRST_COMPARISON, ModelVersion, Outfit
from labeling.browse.cards import Card, cards
from labeling.errors import RefusedError
from labeling.models import Job, Project, Role
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import refusal_as_message
from training.apps import UPGRADE
from training.evaluation.requests import list_evaluations
from training.judging import cells, scorecards
from training.judging.bench import Bench, held_out_of
from training.judging.reports import Answer
from training.pinning import pin
from training.runs import control
from training.status import describe_handover, list_activation_warnings

LISTED = 20


@role_required(Role.REVIEWER)
def models(request: SignedInRequest, project: Project) -> HttpResponse:
    bench = Bench(project)
    standings = bench.standings()
    assessment = next((each.assessment for each in standings if each.assessment), None)
    runs = list(control.runs_of(project)[:LISTED])
    context = {
        "standings": standings,
        "compared_on": next((each.accuracy for each in standings if each.accuracy), None),
        "assessment": assessment,
        "notes": assessment.list_notes(bench.finder) if assessment else [],
        "handover": describe_handover(project),
        "runs": runs,
        "changing": any(run.active for run in runs) or any(e.card.pending for e in standings),
        "schedules": project.schedules.all(),
        "history": charge.history(project)[:LISTED],
        "outfit": Outfit.of(project),
        "stopped": project.jobs.filter(kind=UPGRADE, state=Job.State.CANCELLED).exists(),
        "first_comparison": FIRST_COMPARISON,
        "previous": charge.previous(project),
    }
    return render(request, "training/models.html", context)


@role_required(Role.REVIEWER)
def model(request: SignedInRequest, project: Project, model: str) -> HttpResponse:
    version, bench = registry.find(project, model), Bench(project)
    source = held_out_of(version)
    held_out = bool(source) and request.GET.get("held_out") == "true"
    report = bench.report(request.viewer, version, held_out=held_out)
    context = {
        "version": version,
        "card": scorecards.card_of(version),
        "in_charge": version == registry.in_charge(project),
        "run": project.runs.filter(version=version).defer("examples", "tests").first(),
        "source": source,
        "held_out": held_out,
        "report": report,
        "sources": project.sources.all(),
        "evaluations": list_evaluations(project).filter(model=version.address)[:LISTED],
        "gallery": _with_cards(request, report.mistakes) if report else [],
    }
    return render(request, "training/report.html", context)


@role_required(Role.REVIEWER)
def cell(request: SignedInRequest, project: Project, model: str) -> HttpResponse:
    version = registry.find(project, model)
    with refusal_as_message(request):
        found = cells.open_cell(request.viewer, version, request.GET)
        gallery = _with_cards(request, found.answers)
        context = {"version": version, "cell": found, "gallery": gallery}
        return render(request, "training/cell.html", context)
    return redirect("model", project.slug, model)


def _ask_to_confirm(request: SignedInRequest, version: ModelVersion | None) -> HttpResponse | None:
    """Return a confirmation page, if there are warnings about activating `version`."""
    if version is None or "confirm" in request.POST:
        return None
    context = {"version": version, "warnings": list_activation_warnings(version)}
    return (
        render(request, "training/confirm_activation.html", context)
        if context["warnings"]
        else None
    )


def _with_cards(request: SignedInRequest, answers: list[Answer]) -> list[tuple[Answer, Card]]:
    found = {card.id: card for card in cards(request.viewer, [each.image_id for each in answers])}
    return [(each, found[each.image_id]) for each in answers if each.image_id in found]


@require_POST
@role_required(Role.ADMIN)
def promote(request: SignedInRequest, project: Project, model: str) -> HttpResponse:
    with refusal_as_message(request):
        version = registry.find(project, model)
        if confirmation := _ask_to_confirm(request, version):
            return confirmation
        charge.appoint(version=version, reason=charge.Reason.CHOSEN, by=request.user)
    return redirect("models", project.slug)


@require_POST
@role_required(Role.ADMIN)
def roll_back(request: SignedInRequest, project: Project) -> HttpResponse:
    with refusal_as_message(request):
        if confirmation := _ask_to_confirm(request, charge.previous(project)):
            return confirmation
        charge.roll_back(project=project, by=request.user)
    return redirect("models", project.slug)


@require_POST
@role_required(Role.ADMIN)
def delete(request: SignedInRequest, project: Project, model: str) -> HttpResponse:
    with refusal_as_message(request):
        charge.delete(version=registry.find(project, model))
    return redirect("models", project.slug)


@require_POST
@role_required(Role.ADMIN)
def load(request: SignedInRequest, project: Project) -> HttpResponse:
    with refusal_as_message(request):
        if not (file := request.FILES.get("file")):
            raise RefusedError(_("Choose the zip file that a model's download gave."))
        version = unpacking.load(project=project, file=file)
        messages.success(request, _("It is model %(n)s of this project.") % {"n": version.number})
    return redirect("models", project.slug)


@require_POST
@role_required(Role.ADMIN)
def backbone(request: SignedInRequest, project: Project) -> HttpResponse:
    with refusal_as_message(request):
        pin(project=project, choice={"backbone": request.POST.get("backbone", "")})
        messages.success(request, _("Saved."))
    return redirect("models", project.slug)

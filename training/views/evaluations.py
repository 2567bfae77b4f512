"""Asking for an evaluation from a model's page, and the page of its result."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from inference import registry
from labeling.classes import ClassFinder
from labeling.models import Project, Role
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import get_uploaded_file, refusal_as_message
from training.evaluation import requests
from training.evaluation.results import EvaluationResult, format_svg


@require_POST
@role_required(Role.REVIEWER)
def start_evaluation(request: SignedInRequest, project: Project, model: str) -> HttpResponse:
    with refusal_as_message(request):
        evaluation = requests.request_evaluation(
            version=registry.find(project, model),
            by=request.user,
            archive=get_uploaded_file(request, "archive"),
            table=get_uploaded_file(request, "labels"),
            source_name=request.POST.get("source", ""),
            hold_out=request.POST.get("hold_out", ""),
            as_labels="as_labels" in request.POST,
        )
        return redirect(evaluation)
    return redirect("model", project.slug, model)


@role_required(Role.REVIEWER)
def show_evaluation(request: SignedInRequest, project: Project, evaluation_id: int) -> HttpResponse:
    evaluation = get_object_or_404(requests.list_evaluations(project), pk=evaluation_id)
    context: dict[str, object] = {"evaluation": evaluation}
    if evaluation.result:
        result = EvaluationResult(**evaluation.result)
        context |= {"result": result, "matrix": format_svg(result, ClassFinder(project))}
    return render(request, "training/evaluation.html", context)


@require_POST
@role_required(Role.REVIEWER)
def delete_evaluation(
    request: SignedInRequest, project: Project, evaluation_id: int
) -> HttpResponse:
    for evaluation in project.evaluations.filter(pk=evaluation_id):
        requests.delete_evaluation(evaluation)
    messages.success(request, _("The evaluation has been removed."))
    return redirect("models", project.slug)

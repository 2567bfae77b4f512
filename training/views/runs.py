"""The pages on which runs are started, scheduled and watched."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from labeling.errors import RefusedError
from labeling.models import Project, Role
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import refusal_as_message
from training.fitting.task import Point, best_of
from training.judging import scorecards
from training.recipes import RECIPES
from training.runs import control, orders, schedules


@role_required(Role.ADMIN)
def train(request: SignedInRequest, project: Project) -> HttpResponse:
    """Each recipe has a form of its own. The one that was sent keeps what was typed in it."""
    sent, problem = request.POST.get("recipe"), ""
    if request.method == "POST":
        try:
            return _order(request, project)
        except RefusedError as error:
            problem = str(error)
    suited = {key for key, each in RECIPES.items() if each.scheme and each.scheme == project.scheme}
    forms = [
        {
            "recipe": recipe,
            "suits": recipe.key in suited,
            "sent": request.POST if recipe.key == sent else None,
            "settings": [
                (each, _typed(request, each) if recipe.key == sent else each.default)
                for each in orders.settings_of(recipe)
            ],
        }
        for recipe in sorted(RECIPES.values(), key=lambda each: each.key not in suited)
    ]
    context = {"forms": forms, "problem": problem, "sources": project.sources.all()}
    return render(request, "training/train.html", context)


def _typed(request: SignedInRequest, setting: orders.Setting) -> Any:
    """A box that isn't ticked sends nothing, and an emptied field means the default."""
    if setting.type == "bool":
        return setting.name in request.POST
    return request.POST.get(setting.name, "").strip() or setting.default


def _order(request: SignedInRequest, project: Project) -> HttpResponse:
    recipe = orders.find_recipe(request.POST.get("recipe", ""))
    given: dict[str, Any] = {
        "recipe": recipe.key,
        "settings": {each.name: _typed(request, each) for each in orders.settings_of(recipe)},
        "held_out": request.POST.get("held_out"),
    }
    when = {name: request.POST.get(name) or None for name in ("every_hours", "after_verdicts")}
    # Enter in a field presses the form's first button, whichever field it is.
    if "schedule" in request.POST or any(when.values()):
        schedules.set_schedule(project=project, given=given | when)
        messages.success(request, _("The schedule is saved."))
        return redirect("models", project.slug)
    order, promote = orders.check(project, **given), "promote" in request.POST
    started = control.start(project=project, order=order, by=request.user, promote=promote)
    if not started.new:
        messages.info(request, _("The labels and settings are those of this earlier run."))
    return redirect(started.run)


@role_required(Role.REVIEWER)
def run(request: SignedInRequest, project: Project, run_id: int) -> HttpResponse:
    run = get_object_or_404(control.runs_of(project), pk=run_id)
    card = scorecards.card_of(run.version) if run.version and run.version.file else None
    declared = orders.settings_of(RECIPES[run.recipe])
    context = {
        "run": run,
        "card": card,
        "changing": run.active or (card and card.pending),
        "best": best_of([Point(**each) for each in run.curve]) if run.curve else None,
        "left_out": control.left_out_note(run),
        "settings": [(each, run.settings.get(each.name)) for each in declared],
    }
    return render(request, "training/run.html", context)


@require_POST
@role_required(Role.ADMIN)
def act(request: SignedInRequest, project: Project, run_id: int, run_action: str) -> HttpResponse:
    run = get_object_or_404(control.runs_of(project), pk=run_id)
    with refusal_as_message(request):
        run = control.act(run_action, run=run, by=request.user)
    return redirect(run)


@require_POST
@role_required(Role.ADMIN)
def unschedule(request: SignedInRequest, project: Project, schedule_id: int) -> HttpResponse:
    project.schedules.filter(pk=schedule_id).delete()
    return redirect("models", project.slug)

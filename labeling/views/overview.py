"""A project's own page: progress, classes, the model, uploads and background work."""

from typing import Any
from zoneinfo import available_timezones

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from labeling.classes import ClassFinder
from labeling.jobs.control import ACTIONS
from labeling.jobs.kinds import KINDS
from labeling.models import Image, Job, Project, Role, Strategy
from labeling.progress import class_counts, counts_of, progress_of
from labeling.views.access import SignedInRequest, role_required

TIME_ZONES = sorted(available_timezones())


def _order(project: Project) -> str:
    if project.strategy != Strategy.MORE_OF:
        return project.get_strategy_display()
    finder = ClassFinder(project)
    return _("Find more of “%(name)s”") % {"name": finder.final(finder.find(project.sought)).title}


def _status(project: Project) -> dict[str, Any]:
    progress, counts = progress_of(project), class_counts(project)
    others = [s for s in Image.State if s not in (Image.State.OPEN, Image.State.LABELLED)]
    unfinished = project.jobs.exclude(state=Job.State.DONE).order_by("pk")
    return {
        "progress": progress,
        "other_states": [(s, progress.states[s]) for s in others if progress.states[s]],
        "auto": counts_of(project, "auto").total(),
        "unfamiliar": 0 if project.blind else counts_of(project, "unfamiliar").total(),
        "order": _order(project),
        "counts": counts,
        "largest": max(1, *(each.count for each in counts)),
        "jobs": [job for job in unfinished if not (KINDS[job.kind].unhurried and job.active)],
    }


@role_required(Role.ANNOTATOR)
def overview(request: SignedInRequest, project: Project) -> HttpResponse:
    context = _status(project) | {"sources": project.sources.all(), "zones": TIME_ZONES}
    return render(request, "labeling/overview.html", context)


@role_required(Role.ANNOTATOR)
def status(request: SignedInRequest, project: Project) -> HttpResponse:
    return render(request, "labeling/overview_status.html", _status(project))


@require_POST
@role_required(Role.ADMIN)
def job_action(
    request: SignedInRequest, project: Project, job_id: int, action: str
) -> HttpResponse:
    ACTIONS[action](get_object_or_404(project.jobs, pk=job_id))
    return redirect(project)

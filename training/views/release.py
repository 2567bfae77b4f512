"""The page on which a release is chosen."""

from django.http import HttpResponse
from django.shortcuts import render

from labeling.models import Project, Role
from labeling.views.access import SignedInRequest, role_required
from training.release import LICENCES
from training.runs.control import runs_of


@role_required(Role.ADMIN)
def release(request: SignedInRequest, project: Project) -> HttpResponse:
    context = {
        "runs": runs_of(project),
        "licences": LICENCES,
        "labelled": project.verdicts.exists(),
    }
    return render(request, "training/release.html", context)

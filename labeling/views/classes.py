"""The page on which admins change a project's classes."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from labeling import class_changes
from labeling.classes import ClassFinder
from labeling.models import Project, Role
from labeling.progress import class_counts
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import refusal_as_message


@role_required(Role.ADMIN)
def classes(request: SignedInRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        with refusal_as_message(request):
            class_changes.add_class(project=project, changes=request.POST.dict())
        return redirect("classes", project.slug)
    context = {
        "in_use": [each for each in class_counts(project) if each.label.in_use],
        "put_away": [label for label in project.classes.all() if not label.in_use],
    }
    return render(request, "labeling/classes.html", context)


@require_POST
@role_required(Role.ADMIN)
def change(request: SignedInRequest, project: Project, class_id: int) -> HttpResponse:
    label = get_object_or_404(project.classes, pk=class_id)
    given, page = request.POST.dict(), reverse("classes", args=[project.slug])
    with refusal_as_message(request):
        if "into" in given:
            class_changes.merge_class(label=label, into=ClassFinder(project).find(given["into"]))
        elif "retire" in given:
            class_changes.retire_class(label=label)
        elif "restore" in given:
            class_changes.restore_class(label=label)
        else:
            class_changes.edit_class(label=label, changes=given)
        if "position" in given:
            return redirect(f"{page}#class-{label.pk}")
        messages.success(request, _("Saved."))
    return redirect(page)

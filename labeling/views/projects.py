"""The list of projects, and creating one."""

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from labeling import roles, schemes
from labeling.demo import create_demos
from labeling.models.projects import DEFAULT_TEST_SHARE, MAX_TEST_SHARE
from labeling.progress import progress_of
from labeling.projects import create_project, split_class_names
from labeling.views.access import SignedInRequest, site_admin_required
from labeling.views.forms import PercentField, refusal_on


class NewProjectForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    scheme = forms.CharField(required=False)
    classes = forms.CharField(
        label=_("Your classes, one a line"), required=False, widget=forms.Textarea({"rows": 4})
    )
    test_share = PercentField(
        label=_("Test images, in percent"),
        help_text=_("These are labelled without suggestions, and measure the model's accuracy."),
        initial=DEFAULT_TEST_SHARE,
        most=MAX_TEST_SHARE,
    )


@login_required
def project_list(request: SignedInRequest) -> HttpResponse:
    projects = [(project, progress_of(project)) for project in roles.projects_of(request.user)]
    has_demos = any(project.synthetic for project, _progress in projects)
    return render(request, "labeling/projects.html", {"projects": projects, "has_demos": has_demos})


@site_admin_required
def new_project(request: SignedInRequest) -> HttpResponse:
    form = NewProjectForm(request.POST or None)
    if form.is_valid():
        given = form.cleaned_data
        with refusal_on(form):
            project = create_project(
                name=given["name"],
                scheme=given["scheme"],
                classes=[] if given["scheme"] else split_class_names(given["classes"]),
                test_share=given["test_share"],
            )
            return redirect(project)
    return render(request, "labeling/new_project.html", {"form": form, "schemes": schemes.every()})


@require_POST
@site_admin_required
def add_demos(request: SignedInRequest) -> HttpResponse:
    create_demos()
    return redirect("projects")

"""A project's settings, and deleting it."""

from typing import Any, cast

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from labeling.deletion import delete_project, let_deleted_images_in, what_goes_with
from labeling.models import Project, Role, Strategy
from labeling.models.projects import MAX_CHECK_RATE, MAX_OPINIONS
from labeling.projects import change_project
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import PercentField, refusal_as_message, refusal_on
from labeling.views.overview import TIME_ZONES


class SettingsForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=100)
    strategy = forms.ChoiceField(label=gettext_lazy("Order of the queue"), choices=Strategy.choices)
    sought = forms.ChoiceField(
        label=gettext_lazy("Class to find more of"),
        help_text=gettext_lazy("It counts only with the order “Find more of one class”."),
        required=False,
    )
    opinions = forms.IntegerField(
        label=gettext_lazy("Independent labels an image"),
        help_text=gettext_lazy(
            "Agreement settles an image; disagreement goes to review. "
            "Raising this also queues labelled images again, and they keep their labels meanwhile."
        ),
        min_value=1,
        max_value=MAX_OPINIONS,
    )
    blind = forms.BooleanField(
        label=gettext_lazy("Show nobody a suggestion while they label"), required=False
    )
    confirm_tests = forms.BooleanField(
        label=gettext_lazy("A reviewer confirms every test label before it is scored"),
        required=False,
    )
    audit_rate = PercentField(
        label=gettext_lazy("Audit, in percent"),
        help_text=gettext_lazy("This share of the labels goes to review at random."),
    )
    check_rate = PercentField(
        label=gettext_lazy("Check questions, in percent"),
        help_text=gettext_lazy(
            "This share of each annotator's images are reviewed ones, slipped in unmarked."
        ),
        most=MAX_CHECK_RATE,
    )

    def __init__(self, data: Any, project: Project) -> None:
        super().__init__(data, initial=vars(project))
        classes = [(each.key, each.title) for each in project.classes.in_use()]
        cast(forms.ChoiceField, self.fields["sought"]).choices = [("", "–"), *classes]


@role_required(Role.ADMIN)
def settings(request: SignedInRequest, project: Project) -> HttpResponse:
    form = SettingsForm(request.POST or None, project)
    if form.is_valid():
        with refusal_on(form):
            change_project(project=project, changes=form.cleaned_data)
            messages.success(request, _("Saved."))
            return redirect("settings", project.slug)
    context = {
        "form": form,
        "zones": TIME_ZONES,
        "kept_out": project.tombstones.filter(keeps_out=True).count(),
    }
    return render(request, "labeling/settings.html", context)


@require_POST
@role_required(Role.ADMIN)
def let_in(request: SignedInRequest, project: Project) -> HttpResponse:
    let_deleted_images_in(project=project)
    messages.success(request, _("Deleted images can be uploaded again."))
    return redirect("settings", project.slug)


@role_required(Role.ADMIN)
def delete(request: SignedInRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        with refusal_as_message(request):
            delete_project(project=project, confirmation=request.POST.get("confirm", ""))
            messages.success(request, _("“%(name)s” has been deleted.") % {"name": project.name})
            return redirect("projects")
    return render(request, "labeling/delete_project.html", {"loss": what_goes_with(project)})

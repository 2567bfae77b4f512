"""The quality page, and withdrawing a person's answers."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from labeling.api.quality import PeriodSerializer
from labeling.fields import validated
from labeling.models import Project, Role
from labeling.quality.report import report_of
from labeling.review.withdrawals import restore, withdraw, withdrawals_of
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import refusal_as_message

# The page fetches itself again while its figures are behind.
PATIENCE_SECONDS = 0.15


@role_required(Role.REVIEWER)
def quality(request: SignedInRequest, project: Project) -> HttpResponse:
    return render(
        request, "labeling/quality.html", {"report": report_of(project, PATIENCE_SECONDS)}
    )


@role_required(Role.ADMIN)
def withdrawals(request: SignedInRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        with refusal_as_message(request):
            period = validated(PeriodSerializer, request.POST)
            made = withdraw(project=project, by=request.user, **period)
            messages.success(request, _("Answers withdrawn: %(n)s.") % {"n": made.count})
        return redirect("withdrawals", project.slug)
    people = User.objects.filter(Exists(project.annotations.filter(user=OuterRef("pk"))))
    context = {"people": people.order_by("username"), "withdrawals": withdrawals_of(project)}
    return render(request, "labeling/withdrawals.html", context)


@require_POST
@role_required(Role.ADMIN)
def restore_answers(request: SignedInRequest, project: Project, withdrawal_id: int) -> HttpResponse:
    restore(withdrawal=get_object_or_404(withdrawals_of(project), pk=withdrawal_id))
    messages.success(request, _("The answers count again."))
    return redirect("withdrawals", project.slug)

"""The operations page, and the log of admins' actions."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from rest_framework import serializers

from labeling.fields import validated
from labeling.models import Job
from labeling.views.access import SignedInRequest, site_admin_required
from labeling.views.forms import refusal_as_message
from skysite.checks import check_site
from skysite.operations import actions, state

LISTED = 100


class RetryImagesSerializer(serializers.Serializer):
    images = serializers.ListField(child=serializers.IntegerField(min_value=1, max_value=2**63 - 1))


@site_admin_required
def operations(request: SignedInRequest) -> HttpResponse:
    context = {
        "workers": state.workers(),
        "queues": state.queues(),
        "failed": state.failed_jobs(),
        "set_aside": state.set_aside()[: state.LISTED],
        "has_scheduler": state.has_scheduler(),
        "problems": [] if request.headers.get("HX-Request") else check_site(),
    }
    return render(request, "operations/operations.html", context)


@require_POST
@site_admin_required
def retry_job(request: SignedInRequest, job_id: int) -> HttpResponse:
    state.retry_job(get_object_or_404(Job, pk=job_id))
    return redirect("operations")


@require_POST
@site_admin_required
def retry_images(request: SignedInRequest) -> HttpResponse:
    with refusal_as_message(request):
        image_ids = validated(RetryImagesSerializer, request.POST)["images"]
        state.retry_images(state.set_aside().filter(pk__in=image_ids))
    return redirect("operations")


@site_admin_required
def log(request: SignedInRequest) -> HttpResponse:
    page = Paginator(actions.actions(), LISTED).get_page(request.GET.get("page"))
    return render(request, "operations/log.html", {"actions": page})

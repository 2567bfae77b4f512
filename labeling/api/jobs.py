"""Watching, cancelling and resuming background work."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import ProjectView
from labeling.api.paging import paged
from labeling.jobs.control import ACTIONS
from labeling.models import Job, Role


class JobSerializer(serializers.ModelSerializer):
    error = serializers.CharField(source="message")

    class Meta:
        model = Job
        fields = ["id", "kind", "state", "done", "total", "attempts", "error", "touched_at"]


class JobsView(ProjectView):
    roles = {"GET": Role.ANNOTATOR}

    @paged(JobSerializer, "jobs", state=serializers.ChoiceField(Job.State.choices))
    def get(self, request: Request, **_: Any) -> Any:
        """The project's background work."""
        return self.project.jobs.order_by("pk")


class JobActionView(ProjectView):
    @extend_schema(request=None, responses=JobSerializer)
    def post(self, request: Request, job_id: int, action: str, **_: Any) -> Response:
        """`cancel` a job, or `resume` one that was cancelled or has failed."""
        job = get_object_or_404(self.project.jobs, pk=job_id)
        ACTIONS[action](job)
        job.refresh_from_db()
        return Response(JobSerializer(job).data)

"""The operations page's figures, and the log of admins' actions."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import SiteAdminView
from labeling.api.jobs import JobSerializer
from labeling.api.paging import paged
from labeling.models import Job
from skysite.operations import actions, state
from skysite.operations.models import Action


class SiteJobSerializer(JobSerializer):
    project = serializers.CharField(source="project.slug")

    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "project"]


class WorkerSerializer(serializers.Serializer):
    name = serializers.CharField()
    duty = serializers.CharField(help_text="Its queues, or `scheduler` or `backup`.")
    device = serializers.CharField()
    started_at = serializers.DateTimeField()
    job = SiteJobSerializer(allow_null=True)


class QueueSerializer(serializers.Serializer):
    name = serializers.CharField()
    workers = serializers.IntegerField()
    waiting = serializers.IntegerField()
    running = serializers.IntegerField()
    failed = serializers.IntegerField()


class SetAsideSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    project = serializers.CharField(source="project.slug")
    path = serializers.CharField()


class OperationsSerializer(serializers.Serializer):
    workers = WorkerSerializer(many=True)
    queues = QueueSerializer(many=True)
    failed_jobs = SiteJobSerializer(many=True)
    set_aside = SetAsideSerializer(many=True, help_text="Images on which workers died.")


class AdminActionSerializer(serializers.ModelSerializer):
    by = serializers.CharField(source="by.username", allow_null=True)

    class Meta:
        model = Action
        fields = ["id", "at", "by", "project", "name", "request", "details"]


class OperationsView(SiteAdminView):
    @extend_schema(responses=OperationsSerializer)
    def get(self, request: Request) -> Response:
        """Workers with their devices, queues, and what has failed."""
        found = {
            "workers": state.workers(),
            "queues": state.queues(),
            "failed_jobs": state.failed_jobs(),
        }
        return Response(
            OperationsSerializer(found | {"set_aside": state.set_aside()[: state.LISTED]}).data
        )


class RetryJobView(SiteAdminView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, job_id: int) -> Response:
        """Start a failed job again."""
        state.retry_job(get_object_or_404(Job, pk=job_id))
        return Response(status=status.HTTP_204_NO_CONTENT)


class RetryImagesView(SiteAdminView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request) -> Response:
        """Have workers try the images that were set aside again."""
        state.retry_images(state.set_aside())
        return Response(status=status.HTTP_204_NO_CONTENT)


class ActionsView(SiteAdminView):
    @paged(
        AdminActionSerializer,
        "actions",
        project=serializers.CharField(),
        by=serializers.CharField(source="by__username"),
        since=serializers.DateTimeField(source="at__gte"),
    )
    def get(self, request: Request) -> Any:
        """What admins have changed, newest first."""
        return actions.actions()

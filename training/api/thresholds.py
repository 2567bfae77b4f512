"""A class's threshold."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import ProjectView
from labeling.models import Role
from training.api.scores import FigureSerializer
from training.judging import alarms


class AlarmOutcomeSerializer(serializers.Serializer):
    threshold = serializers.FloatField(allow_null=True)
    detection = FigureSerializer(allow_null=True)
    false_alarm_rate = FigureSerializer(allow_null=True)
    detections = serializers.FloatField()
    misses = serializers.FloatField()
    false_alarms = serializers.FloatField()


class OutlookSerializer(serializers.Serializer):
    threshold = serializers.FloatField(allow_null=True)
    images = serializers.FloatField(help_text="The counts of the outcomes are among this many.")
    per_day = serializers.BooleanField(help_text="That is a usual day's images.")
    provisional = serializers.BooleanField(help_text="The test labels give no final score yet.")
    outcomes = AlarmOutcomeSerializer(many=True)


class ThresholdView(ProjectView):
    roles = {"GET": Role.REVIEWER}

    @extend_schema(responses=OutlookSerializer)
    def get(self, request: Request, class_id: int, **_: Any) -> Response:
        """What each threshold would detect, miss and falsely raise."""
        label = get_object_or_404(self.project.classes, pk=class_id)
        return Response(OutlookSerializer(alarms.outlook(label)).data)

    @extend_schema(request=alarms.Threshold, responses=OutlookSerializer)
    def put(self, request: Request, class_id: int, **_: Any) -> Response:
        label = get_object_or_404(self.project.classes, pk=class_id)
        alarms.set_threshold(label=label, given=request.data)
        return self.get(request, class_id)

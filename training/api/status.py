"""The API's view of a project's model."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import ProjectView
from labeling.models import Role
from training.models import LearningCurve
from training.status import status_of


class ScoreSerializer(serializers.Serializer):
    accuracy = serializers.FloatField(source="value")
    low = serializers.FloatField(help_text="The lower end of the 95% interval.")
    high = serializers.FloatField()
    count = serializers.IntegerField(help_text="Blind test labels.")
    groups = serializers.IntegerField()


class AssessedScoreSerializer(ScoreSerializer):
    provisional = serializers.BooleanField(help_text="It may not hold on another day.")
    notes = serializers.ListField(
        child=serializers.CharField(), help_text="Why it is provisional, and what it leaves out."
    )


class PointSerializer(ScoreSerializer):
    labels = serializers.IntegerField(help_text="Training labels.")


class CurveSerializer(serializers.Serializer):
    points = PointSerializer(many=True)
    gain = serializers.FloatField(help_text="What the last doubling added to the accuracy.")
    trend = serializers.ChoiceField(LearningCurve.Trend.choices)


class ModelSerializer(serializers.Serializer):
    number = serializers.IntegerField(allow_null=True)
    recipe = serializers.CharField(allow_null=True)
    training_labels = serializers.IntegerField()
    fitted_at = serializers.DateTimeField(allow_null=True)
    score = AssessedScoreSerializer(allow_null=True)
    curve = CurveSerializer(allow_null=True, help_text="The live model's learning curve.")
    problem = serializers.CharField(help_text="Why suggestions are missing or stale.")
    notice = serializers.CharField(help_text="What a change of region has meant for the model.")
    waiting_for = serializers.CharField(help_text="What the first model still needs.")


class ModelView(ProjectView):
    roles = {"GET": Role.ANNOTATOR}

    @extend_schema(responses=ModelSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """The model in charge and its accuracy, or why there is none."""
        return Response(ModelSerializer(status_of(self.project)).data)

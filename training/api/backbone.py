"""Which backbone the live model sits on."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from inference.models import Outfit
from labeling.api.base import ProjectView
from labeling.models import Role
from training.pinning import Choice, pin


class OutfitSerializer(serializers.Serializer):
    backbone = serializers.CharField(source="setting", help_text="`auto`, or the pinned one.")
    in_use = serializers.CharField()
    wanted = serializers.CharField(help_text="Differs from `in_use` while the project moves.")
    accuracies = serializers.DictField(
        child=serializers.FloatField(), help_text="Of each, on held-out training labels."
    )
    problem = serializers.CharField(source="message", help_text="Why it couldn't move by itself.")


class BackboneView(ProjectView):
    roles = {"GET": Role.REVIEWER}

    @extend_schema(responses=OutfitSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """The live model's backbone, and how the two last compared."""
        return Response(OutfitSerializer(Outfit.of(self.project)).data)

    @extend_schema(request=Choice, responses=OutfitSerializer)
    def put(self, request: Request, **_: Any) -> Response:
        """Pin a backbone, or leave the choice to the project with `auto`."""
        pin(project=self.project, choice=request.data)
        return self.get(request)

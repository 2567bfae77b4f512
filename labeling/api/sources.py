"""Cameras and radars."""

from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import ProjectView
from labeling.api.cards import RegionSerializer
from labeling.api.paging import paged
from labeling.errors import RefusedError
from labeling.fields import StrictSerializer, share_field, validated
from labeling.ingest.sources import add_source
from labeling.models import Role, Source
from labeling.stations.fisheye import guess_region
from labeling.stations.live.settings import configure, issue_token, revoke_token


class SourceSerializer(StrictSerializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(read_only=True)
    timezone = serializers.CharField(read_only=True)
    region = RegionSerializer(allow_null=True, required=False)
    latitude = serializers.FloatField(min_value=-90, max_value=90, allow_null=True, required=False)
    longitude = serializers.FloatField(
        min_value=-180, max_value=180, allow_null=True, required=False
    )
    time_pattern = serializers.CharField(
        max_length=200, allow_blank=True, required=False, help_text="Such as %d%m%y_%H%M%S."
    )
    elevations = serializers.ListField(
        child=serializers.FloatField(), required=False, help_text="A radar's sweeps to draw."
    )
    folder = serializers.CharField(
        max_length=1024,
        allow_blank=True,
        required=False,
        help_text="To watch. Only admins are shown it.",
    )
    sure_from = share_field(required=False, help_text="Below this confidence the model is unsure.")
    stale_minutes = serializers.IntegerField(
        min_value=1,
        max_value=10_000,
        allow_null=True,
        required=False,
        help_text="With null, three frames' time.",
    )
    live_since = serializers.DateTimeField(read_only=True, allow_null=True)

    def to_representation(self, source: Source) -> Any:
        hidden = "view" in self.context and self.context["view"].role != Role.ADMIN
        return super().to_representation(source) | ({"folder": ""} if hidden else {})


class NewSourceSerializer(SourceSerializer):
    name = serializers.CharField()
    timezone = serializers.CharField(default="UTC")


class TokenSerializer(serializers.Serializer):
    token = serializers.CharField()


class OneSourceView(ProjectView):
    def found(self) -> Source:
        return get_object_or_404(self.project.sources, pk=self.kwargs["source_id"])


class SourcesView(ProjectView):
    roles = {"GET": Role.ANNOTATOR}

    @paged(SourceSerializer, "sources", name=serializers.CharField())
    def get(self, request: Request, **_: Any) -> Any:
        """The project's sources."""
        return self.project.sources.all()

    @extend_schema(request=NewSourceSerializer, responses={201: SourceSerializer})
    @transaction.atomic
    def post(self, request: Request, **_: Any) -> Response:
        """Add a source, so that its settings hold from its first file on."""
        given = validated(NewSourceSerializer, request.data)
        source = add_source(self.project, name=given.pop("name"), timezone=given.pop("timezone"))
        configure(source=source, changes=given)
        return Response(SourceSerializer(source).data, status.HTTP_201_CREATED)


class SourceView(OneSourceView):
    @extend_schema(request=SourceSerializer, responses=SourceSerializer)
    def patch(self, request: Request, **_: Any) -> Response:
        """Change a source's settings."""
        configure(
            source=(source := self.found()), changes=validated(SourceSerializer, request.data)
        )
        return Response(SourceSerializer(source).data)


class RegionGuessView(OneSourceView):
    @extend_schema(responses=RegionSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """A first guess at a fisheye's circle. It isn't saved."""
        if (region := guess_region(self.found())) is None:
            raise RefusedError(gettext("The source has no frames yet."))
        return Response(RegionSerializer(region).data)


class TokenView(OneSourceView):
    @extend_schema(request=None, responses={201: TokenSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """A token that can only send frames to this source. It replaces the last one."""
        return Response({"token": issue_token(source=self.found())}, status.HTTP_201_CREATED)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, **_: Any) -> Response:
        """Revoke it."""
        revoke_token(source=self.found())
        return Response(status=status.HTTP_204_NO_CONTENT)

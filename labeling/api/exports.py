"""Downloading labels."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from labeling.api.base import ProjectView
from labeling.browse.filters import FilterSerializer
from labeling.exchange.out.formats import FORMATS, select
from labeling.exchange.out.originals import check_originals, fail_export
from labeling.fields import validated
from labeling.models import Role


def download(stream: Iterable[bytes | str], media_type: str, name: str) -> StreamingHttpResponse:
    response = StreamingHttpResponse(stream, content_type=media_type)
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response


class ZipDownloadSerializer(serializers.Serializer):
    skip_unreadable = serializers.BooleanField(
        default=False, help_text="In a zip of images, skip unreadable originals instead of failing."
    )


class ExportSerializer(ZipDownloadSerializer):
    format = serializers.ChoiceField(list(FORMATS), default="csv")
    bom = serializers.BooleanField(
        default=False, help_text="Start a CSV with the mark by which Excel recognises UTF-8."
    )
    gps = serializers.BooleanField(
        default=False, help_text="In `folders`, keep photos' metadata and positions."
    )


class ExportView(ProjectView):
    # An export shows every label and suggestion, which annotators must not see.
    roles = {"GET": Role.REVIEWER}

    @extend_schema(
        parameters=[ExportSerializer, FilterSerializer],
        responses={
            (200, "application/json"): {"type": "array", "items": {"type": "object"}},
            (200, "*/*"): OpenApiTypes.BINARY,
        },
    )
    def get(self, request: Request, **_: Any) -> StreamingHttpResponse:
        """The whole project, or the images that match the grid's filters."""
        asked = validated(ExportSerializer, request.query_params)
        filters = {name: text for name, text in request.query_params.items() if name not in asked}
        chosen = FORMATS[asked["format"]]
        mark = ["\ufeff".encode()] if asked["bom"] and asked["format"] == "csv" else []
        selection = replace(select(self.viewer, filters), keep_metadata=asked["gps"])
        if asked["format"] == "folders" and not asked["skip_unreadable"]:
            check_originals(selection)
            selection = replace(selection, complain=fail_export)
        stream = chain(mark, chosen.write(selection))
        return download(stream, chosen.media_type, self.project.slug + chosen.ending)

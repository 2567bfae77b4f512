"""Importing archives, folders, labels and gauges' logs, and reading their reports."""

import json
from contextlib import nullcontext
from itertools import islice
from typing import Any

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import ProjectView
from labeling.api.exports import download
from labeling.api.images import SPLIT_TABLE_HELP, OutcomeSerializer
from labeling.api.multipart import UploadParser, get_table, has_files, one_upload
from labeling.api.paging import paged
from labeling.fields import StrictSerializer, validated
from labeling.imports import control, rain, reports
from labeling.imports.options import SERIALIZERS, WindowSerializer
from labeling.ingest.arrivals import Status
from labeling.models import Import

MAX_LINES = 10_000


@extend_schema_field(PolymorphicProxySerializer("ImportOptions", list(SERIALIZERS.values()), None))
class OptionsField(serializers.Field):
    """An object or, in a multipart form, its JSON."""

    def to_internal_value(self, data: Any) -> Any:
        try:
            options = json.loads(data) if isinstance(data, str) else data
        except ValueError:
            options = None
        if not isinstance(options, dict):
            raise serializers.ValidationError(_("Give a JSON object."))
        return options

    def to_representation(self, value: Any) -> Any:
        return value


class DecisionSerializer(StrictSerializer):
    options = OptionsField(default=dict)
    apply = serializers.BooleanField(
        default=False, source="applies", help_text="Without this it only previews."
    )


class NewImportSerializer(DecisionSerializer):
    kind = serializers.ChoiceField(Import.Kind.choices)
    files = serializers.FileField(
        required=False, help_text="One file. Labels with none come from folders' names."
    )
    paths = serializers.CharField(required=False, help_text="Its exact name.")
    source = serializers.CharField(default="", allow_blank=True)  # type: ignore[assignment]
    split_table = serializers.FileField(required=False, help_text=SPLIT_TABLE_HELP)


class ImportSerializer(serializers.ModelSerializer):
    source = serializers.CharField(source="source.name", allow_null=True)  # type: ignore[assignment]
    by = serializers.CharField(source="by.username", allow_null=True)
    options = OptionsField()
    done = serializers.IntegerField()
    active = serializers.BooleanField(help_text="Ask again until this is false.")

    class Meta:
        model = Import
        fields = [
            *(
                "id",
                "kind",
                "name",
                "source",
                "state",
                "active",
                "applies",
                "done",
                "total",
                "tally",
            ),
            *("preview", "options", "error", "by", "created_at"),
        ]


class LinesSerializer(serializers.Serializer):
    status = serializers.MultipleChoiceField(choices=Status.choices, required=False)
    offset = serializers.IntegerField(default=0, min_value=0, max_value=2**31)
    limit = serializers.IntegerField(default=1000, min_value=1, max_value=MAX_LINES)


class FrameSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    time = serializers.DateTimeField()
    rate = serializers.FloatField()
    label = serializers.CharField(source="label.key", allow_null=True)  # type: ignore[assignment]
    reason = serializers.CharField()


class SeriesSerializer(serializers.Serializer):
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    rates = serializers.ListField(
        child=serializers.FloatField(allow_null=True), help_text="In mm/h, in equal steps."
    )
    frames = FrameSerializer(many=True)
    wettest = serializers.ListField(child=serializers.DateTimeField())


class ImportsView(ProjectView):
    parser_classes = [UploadParser, JSONParser]

    @paged(
        ImportSerializer,
        "imports",
        kind=serializers.ChoiceField(Import.Kind.choices),
        state=serializers.ChoiceField(Import.State.choices),
    )
    def get(self, request: Request, **kwargs: Any) -> Any:
        """Imports, newest first."""
        return control.imports_of(self.project)

    @extend_schema(request=NewImportSerializer, responses={202: ImportSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Have a worker import an archive, a video, a folder, labels or a gauge's log."""
        with one_upload(request) if has_files(request) else nullcontext() as file:
            asked = validated(NewImportSerializer, request.data)
            asked.pop("paths", None)
            asked["split_table"] = get_table(request, "split_table")
            item = control.start(project=self.project, by=self.user, file=file, **asked)
        return Response(ImportSerializer(item).data, status.HTTP_202_ACCEPTED)


class OneImportView(ProjectView):
    def found(self) -> Import:
        return get_object_or_404(control.imports_of(self.project), pk=self.kwargs["import_id"])


class ImportView(OneImportView):
    @extend_schema(responses=ImportSerializer)
    def get(self, request: Request, **kwargs: Any) -> Response:
        """Its progress, its preview, and how many lines of its report have each status."""
        return Response(ImportSerializer(self.found()).data)

    @extend_schema(request=DecisionSerializer, responses={202: ImportSerializer})
    def patch(self, request: Request, **kwargs: Any) -> Response:
        """Answer its questions, and preview it again or apply it. One that stopped goes on."""
        item = self.found()
        asked = validated(DecisionSerializer, request.data)
        control.decide(item=item, **asked)
        return Response(ImportSerializer(item).data, status.HTTP_202_ACCEPTED)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, **kwargs: Any) -> Response:
        """Forget its report and its file. Images and labels stay."""
        control.delete(item=self.found())
        return Response(status=status.HTTP_204_NO_CONTENT)


class ImportActionView(OneImportView):
    @extend_schema(operation_id="import_action", request=None, responses=ImportSerializer)
    def post(self, request: Request, action: str, **kwargs: Any) -> Response:
        """`cancel` it, or `withdraw` the labels that it brought."""
        item = self.found()
        control.ACTIONS[action](item=item, by=self.user)
        return Response(ImportSerializer(item).data)


class ReportView(OneImportView):
    @extend_schema(parameters=[LinesSerializer], responses=OutcomeSerializer(many=True))
    def get(self, request: Request, **kwargs: Any) -> Response:
        """What happened to each file or label, in order."""
        asked = validated(LinesSerializer, request.query_params)
        lines = reports.lines(self.found(), list(asked.get("status", ())))
        page = islice(lines, asked["offset"], asked["offset"] + asked["limit"])
        return Response(OutcomeSerializer(list(page), many=True).data)


class ReportFileView(OneImportView):
    @extend_schema(
        operation_id="import_report_csv", responses={(200, "text/csv"): OpenApiTypes.STR}
    )
    def get(self, request: Request, **kwargs: Any) -> StreamingHttpResponse:
        """The whole report."""
        item = self.found()
        return download(
            reports.as_csv(item),
            "text/csv; charset=utf-8",
            f"{self.project.slug}-import-{item.pk}.csv",
        )


class SeriesView(OneImportView):
    @extend_schema(parameters=[WindowSerializer], responses=SeriesSerializer)
    def get(self, request: Request, **kwargs: Any) -> Response:
        """A stretch of a gauge's rain, and the class that each frame in it would get."""
        item = self.found()
        return Response(
            SeriesSerializer(
                rain.window(item, **validated(WindowSerializer, request.query_params))
            ).data
        )

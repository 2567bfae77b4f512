"""What a source sees now, what it saw over time, and the frames that a camera sends."""

from typing import Any

from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import files
from labeling.api.base import ProjectView
from labeling.api.exports import download
from labeling.api.sources import OneSourceView
from labeling.classes import ClassFinder
from labeling.exposures import record_exposures
from labeling.fields import StrictSerializer, validated
from labeling.models import Role
from labeling.models.annotations import new_client_id
from labeling.stations import charts, stretches
from labeling.stations.comparison import compare
from labeling.stations.findings import FINDINGS, Station
from labeling.stations.frames import By
from labeling.stations.now import Doubt, get_current_states
from labeling.stations.record import MomentField, PeriodSerializer, Record, period_of
from labeling.stations.survey_rule import SurveyRuleSerializer, change_rule, rule_of
from labeling.stations.tables import Table

SVG = "image/svg+xml"
# These show the model's class for every frame, which annotators must not see.
READERS = {"GET": Role.REVIEWER}


class NowSerializer(serializers.Serializer):
    label = serializers.CharField(source="key", help_text="A class's key, or `unknown`.")  # type: ignore[assignment]
    reason = serializers.ChoiceField(
        Doubt.choices, source="doubt", allow_null=True, help_text="Why it is unknown."
    )
    confidence = serializers.FloatField(allow_null=True)
    basis = serializers.CharField(allow_null=True, help_text="`model`, or a verdict's basis.")
    age_seconds = serializers.FloatField(allow_null=True)
    captured_at = serializers.DateTimeField(source="frame.time", allow_null=True)
    image = serializers.IntegerField(source="frame.id", allow_null=True)
    url = serializers.CharField(allow_null=True)


class StretchSerializer(serializers.Serializer):
    since = MomentField(help_text="With no offset, by the source's clock.")
    until = MomentField(help_text="A frame at this very time is included.")


class FramesQuery(StretchSerializer):
    hide_test_predictions = serializers.BooleanField(
        default=False, help_text="Keeps your later labels of test frames blind, and so scored."
    )


class StretchLabelSerializer(StretchSerializer, StrictSerializer):
    label = serializers.CharField(allow_null=True, help_text="With null, the frames are unusable.")  # type: ignore[assignment]
    client_id = serializers.CharField(
        max_length=64, default=new_client_id, help_text="`undo/` takes it."
    )


class LabelledSerializer(serializers.Serializer):
    images = serializers.ListField(child=serializers.IntegerField())
    client_id = serializers.CharField()


class StationFrameSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    time = serializers.DateTimeField()
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    by = serializers.ChoiceField([each.name.lower() for each in By])
    confidence = serializers.FloatField()
    hidden = serializers.BooleanField(help_text="It is a test frame whose prediction is withheld.")
    url = serializers.CharField()


class TableQuery(PeriodSerializer):
    format = serializers.ChoiceField(["json", "csv"], default="json")


class ComparisonQuery(PeriodSerializer):
    format = serializers.ChoiceField(["json", "csv", "svg"], default="json")
    sources = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Names. By default all."
    )


class TableSerializer(serializers.Serializer):
    title = serializers.CharField()
    note = serializers.CharField()
    rows = serializers.ListField(child=serializers.DictField(), source="as_records")


def _table(table: Table, form: str, name: str) -> HttpResponseBase:
    if form == "csv":
        return download([table.as_csv()], "text/csv; charset=utf-8", f"{name}.csv")
    return Response(TableSerializer(table).data)


class NowView(OneSourceView):
    roles = READERS

    @extend_schema(responses=NowSerializer)
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The latest frame's class. It is `unknown` if that frame is stale or the model unsure."""
        (now,) = get_current_states(self.viewer, [self.found()], ClassFinder(self.project))
        return Response(NowSerializer(now).data, headers={"Cache-Control": "no-store"})


class FramesView(OneSourceView):
    roles = READERS | {"POST": Role.REVIEWER}

    @extend_schema(parameters=[FramesQuery], responses=StationFrameSerializer(many=True))
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The frames of a stretch of time, with their classes."""
        with timezone.override((source := self.found()).timezone):
            query = validated(FramesQuery, request.query_params)
            frames = stretches.frames_between(source, query["since"], query["until"])
        test_ids = {each.id for each in frames if each.is_test_prediction}
        hidden_ids = test_ids if query["hide_test_predictions"] else set()
        record_exposures(self.project, self.user, test_ids - hidden_ids)
        frames = [
            each._replace(by=By.NOBODY, label=0, confidence=0.0) if each.id in hidden_ids else each
            for each in frames
        ]
        finder = ClassFinder(self.project)
        return Response(
            [
                {
                    "id": each.id,
                    "time": each.time,
                    "label": finder.final(finder.with_id(each.label)).key if each.label else None,
                    "by": each.by.name.lower(),
                    "confidence": each.confidence,
                    "hidden": each.id in hidden_ids,
                    "url": files.url(self.project, each.id, each.sha256, files.Rendition.VIEW),
                }
                for each in frames
            ]
        )

    @extend_schema(request=StretchLabelSerializer, responses={201: LabelledSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Give every frame of a stretch one class, as a reviewer's decision."""
        with timezone.override((source := self.found()).timezone):
            given = validated(StretchLabelSerializer, request.data)
        given["label"] = given["label"] and ClassFinder(self.project).find(given["label"])
        ids = stretches.label_stretch(source=source, reviewer=self.user, **given)
        return Response({"images": ids, "client_id": given["client_id"]}, status.HTTP_201_CREATED)


TABLE: dict[tuple[int, str], Any] = {
    (200, "application/json"): TableSerializer,
    (200, "text/csv"): OpenApiTypes.STR,
}


class _RecordView(OneSourceView):
    roles = READERS

    def record(self, asked: dict[str, Any]) -> Record:
        source = self.found()
        period = period_of([source], asked.get("since"), asked.get("until"))
        return Record(source, period, ClassFinder(self.project))


class TableView(_RecordView):
    @extend_schema(parameters=[TableQuery], responses=TABLE)
    def get(self, request: Request, table: str, **kwargs: Any) -> HttpResponseBase:
        """One of the station page's tables."""
        asked = validated(TableQuery, request.query_params)
        station = Station(self.record(asked))
        if not FINDINGS[table].applies(station):
            message = _(
                "This source has no such table. A survey needs its position and a clear class."
            )
            raise Http404(message)
        return _table(
            FINDINGS[table].make(station), asked["format"], f"{station.record.source}-{table}"
        )


class ChartView(_RecordView):
    @extend_schema(parameters=[PeriodSerializer], responses={(200, SVG): OpenApiTypes.STR})
    def get(self, request: Request, chart: str, **kwargs: Any) -> HttpResponseBase:
        """The `calendar` or the `timeline`, as an image."""
        record = self.record(validated(PeriodSerializer, request.query_params))
        period = record.period
        drawn = (
            charts.calendar(record)
            if chart == "calendar"
            else charts.timeline(record, period.first, period.last)
        )
        return download([charts.as_file(drawn)], SVG, f"{record.source}-{chart}.svg")


class ComparisonView(ProjectView):
    roles = READERS

    @extend_schema(parameters=[ComparisonQuery], responses=TABLE | {(200, SVG): OpenApiTypes.STR})
    def get(self, request: Request, **kwargs: Any) -> HttpResponseBase:
        """Sources side by side, over the time that all of them observed."""
        asked = validated(ComparisonQuery, request.query_params)
        form, name = asked.pop("format"), f"{self.project.slug}-sources"
        comparison = compare(self.project, **asked)
        if form == "svg":
            return download([charts.as_file(charts.side_by_side(comparison))], SVG, f"{name}.svg")
        return _table(comparison.table(), form, name)


class SurveyRuleView(ProjectView):
    roles = READERS

    @extend_schema(responses=SurveyRuleSerializer)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """What the site survey calls clear."""
        return Response(SurveyRuleSerializer(rule_of(self.project, ClassFinder(self.project))).data)

    @extend_schema(request=SurveyRuleSerializer, responses=SurveyRuleSerializer)
    def patch(self, request: Request, **kwargs: Any) -> HttpResponse:
        """Change that. It holds at once, for the past too."""
        return Response(
            SurveyRuleSerializer(change_rule(project=self.project, changes=request.data)).data
        )

"""Evaluating a model: on the test images, on a held-out source, or on an uploaded archive."""

from contextlib import nullcontext
from typing import Any

from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from inference import registry
from labeling.api.base import ProjectView
from labeling.api.exports import download
from labeling.api.multipart import UploadParser, get_table, has_files, one_upload
from labeling.api.paging import paged
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.fields import StrictSerializer, validated
from labeling.models import Project, Role
from training.evaluation import requests
from training.evaluation.results import RESULT_FORMATS, EvaluationResult
from training.evaluation.stored_images import summarise_scorecard
from training.models import Evaluation


class ResultSerializer(serializers.Serializer):
    count = serializers.IntegerField(help_text="Images that were scored.")
    accuracy = serializers.FloatField()
    accuracy_interval = serializers.ListField(child=serializers.FloatField(), help_text="95%.")
    macro_f1 = serializers.FloatField()
    classes = serializers.ListField(child=serializers.CharField())
    confusion_matrix = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField()),
        help_text="A row for each labelled class and a column for each predicted one.",
    )
    provisional = serializers.BooleanField(help_text="The notes say why.")
    macro_f1_interval = serializers.ListField(child=serializers.FloatField())
    groups = serializers.IntegerField(help_text="Days, or groups of near-duplicates.")
    model = serializers.CharField()
    notes = serializers.ListField(child=serializers.CharField())


class FormatQuery(serializers.Serializer):
    format = serializers.ChoiceField(
        list(RESULT_FORMATS), default="json", help_text="`csv` and `svg` give the confusion matrix."
    )


class ScorecardQuery(FormatQuery):
    held_out = serializers.BooleanField(
        default=False, help_text="On the source that the model's run held out."
    )


class NewEvaluationSerializer(StrictSerializer):
    files = serializers.FileField(required=False, help_text="A zip or tar of labelled pictures.")
    labels = serializers.FileField(
        required=False, help_text="A table of their classes. Without it, directories name them."
    )
    as_labels = serializers.BooleanField(default=False, help_text="The table's rows were checked.")
    source = serializers.CharField(  # type: ignore[assignment]
        default="", allow_blank=True, source="source_name", help_text="Its region and clock apply."
    )
    hold_out = serializers.CharField(
        default="", allow_blank=True, help_text="Instead of `files`: a source not to learn from."
    )


class EvaluationSerializer(serializers.ModelSerializer):
    by = serializers.CharField(source="by.username")
    result = ResultSerializer(allow_null=True)

    class Meta:
        model = Evaluation
        fields = ["id", "model", "name", "state", "done", "result", "error", "by", "created_at"]


MATRIX_FILES: dict[tuple[int, str], Any] = {
    (200, "text/csv"): OpenApiTypes.STR,
    (200, "image/svg+xml"): OpenApiTypes.STR,
}


def _download_matrix(project: Project, result: EvaluationResult, name: str) -> HttpResponseBase:
    media_type, render = RESULT_FORMATS[name]
    file_name = f"{project.slug}-model-{result.model}-confusion-matrix.{name}"
    return download([render(result, ClassFinder(project))], media_type, file_name)


class ModelEvaluationView(ProjectView):
    roles = {"GET": Role.REVIEWER, "POST": Role.REVIEWER}
    parser_classes = [UploadParser, JSONParser]

    @extend_schema(
        parameters=[ScorecardQuery],
        responses={(200, "application/json"): ResultSerializer} | MATRIX_FILES,
    )
    def get(self, request: Request, model: str, **_: Any) -> HttpResponseBase:
        """The model's score on the test images, as `skysite evaluate` prints it."""
        query = validated(ScorecardQuery, request.query_params)
        result = summarise_scorecard(registry.find(self.project, model), held_out=query["held_out"])
        if query["format"] == "json":
            return Response(result.to_json())
        return _download_matrix(self.project, result, query["format"])

    @extend_schema(request=NewEvaluationSerializer, responses={202: EvaluationSerializer})
    def post(self, request: Request, model: str, **_: Any) -> Response:
        """Have a worker score it on an archive, which isn't added, or on a held-out source."""
        with one_upload(request) if has_files(request) else nullcontext() as archive:
            evaluation = requests.request_evaluation(
                version=registry.find(self.project, model),
                by=self.user,
                archive=archive,
                table=get_table(request, "labels"),
                **validated(NewEvaluationSerializer, request.data),
            )
        return Response(EvaluationSerializer(evaluation).data, status.HTTP_202_ACCEPTED)


class EvaluationsView(ProjectView):
    roles = {"GET": Role.REVIEWER}

    @paged(EvaluationSerializer, "evaluations")
    def get(self, request: Request, **_: Any) -> Any:
        """Requested evaluations, newest first."""
        return requests.list_evaluations(self.project)


class EvaluationView(ProjectView):
    roles = {"GET": Role.REVIEWER, "DELETE": Role.REVIEWER}

    @extend_schema(
        parameters=[FormatQuery],
        responses={(200, "application/json"): EvaluationSerializer} | MATRIX_FILES,
    )
    def get(self, request: Request, evaluation_id: int, **_: Any) -> HttpResponseBase:
        """Its progress and, once `state` is `done`, its result."""
        evaluation = get_object_or_404(requests.list_evaluations(self.project), pk=evaluation_id)
        name = validated(FormatQuery, request.query_params)["format"]
        if name == "json":
            return Response(EvaluationSerializer(evaluation).data)
        if evaluation.result is None:
            raise RefusedError(evaluation.error or gettext("The evaluation hasn't finished yet."))
        return _download_matrix(self.project, EvaluationResult(**evaluation.result), name)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, evaluation_id: int, **_: Any) -> Response:
        """Remove its result or, if it is unfinished, cancel it."""
        requests.delete_evaluation(get_object_or_404(self.project.evaluations, pk=evaluation_id))
        return Response(status=status.HTTP_204_NO_CONTENT)

"""The API routes that need vectors or a model."""

from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from inference import explaining, packages, registry
from inference.models import ModelVersion
from inference.similar import look_alikes
from inference.trials import try_picture
from labeling.api.base import ProjectView
from labeling.api.cards import UNFAMILIAR, CardSerializer, ChanceSerializer, chances
from labeling.api.multipart import UploadParser, one_upload
from labeling.fields import validated
from labeling.models import Role


class FileSerializer(serializers.Serializer):
    files = serializers.FileField()


class PictureSerializer(FileSerializer):
    source = serializers.CharField(
        required=False,
        help_text="The model sees only its region, or with `none` the whole frame.",
    )  # type: ignore[assignment]


class TriedSerializer(ChanceSerializer):
    path = serializers.CharField()
    top = ChanceSerializer(many=True)
    unfamiliar = serializers.BooleanField(help_text=UNFAMILIAR)
    thumbnail = serializers.CharField(help_text="What the model saw, as a data URL.")


class WhatToExplain(serializers.Serializer):
    model = serializers.CharField(
        default=None, help_text="A model's number, or `live`. By default the one in charge."
    )
    label = serializers.CharField(default="", help_text="By default the class that it suggests.")  # type: ignore[assignment]


class ExplanationSerializer(serializers.Serializer):
    model = serializers.IntegerField()
    top = ChanceSerializer(many=True)
    label = serializers.CharField(help_text="The class whose evidence the heat map shows.")  # type: ignore[assignment]
    method = serializers.CharField(help_text="`gradient`, or `covering` parts of the picture.")
    heat_map = serializers.CharField(help_text="A data URL.")
    feature_maps = serializers.ListField(child=serializers.CharField(), help_text="Data URLs.")
    channels = serializers.IntegerField(help_text="How many feature maps that layer has.")


def _source(request: Request) -> str:
    return str(validated(PictureSerializer, request.data, partial=True).get("source", ""))


class LookAlikesView(ProjectView):
    roles = {"GET": Role.ANNOTATOR}

    @extend_schema(responses=CardSerializer(many=True))
    def get(self, request: Request, image_id: int, **kwargs: Any) -> Response:
        """The most similar images that have labels already. A blind image gets none."""
        return Response(CardSerializer(look_alikes(self.viewer, image_id), many=True).data)


class PredictView(ProjectView):
    roles = {"POST": Role.ANNOTATOR}
    parser_classes = [UploadParser]

    @extend_schema(request=PictureSerializer, responses=TriedSerializer)
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Classify one picture without adding it to the project."""
        with one_upload(request) as arrival:
            tried = try_picture(viewer=self.viewer, arrival=arrival, source=_source(request))
        top = chances(tried.opinion.top)
        thumbnail = explaining.data_url(tried.thumbnail)
        facts = {"path": tried.path, "top": top, "unfamiliar": tried.opinion.unfamiliar}
        return Response(top[0] | facts | {"thumbnail": thumbnail})


class _ExplainView(ProjectView):
    roles = {"GET": Role.ANNOTATOR, "POST": Role.ANNOTATOR}

    def asked(self) -> tuple[ModelVersion, str]:
        given = validated(WhatToExplain, self.request.query_params)
        return registry.find(self.project, given["model"]), given["label"]

    def answer(self, explanation: explaining.Explanation) -> Response:
        return Response(vars(explanation) | {"top": chances(explanation.top)})


class ExplainImageView(_ExplainView):
    @extend_schema(parameters=[WhatToExplain], responses=ExplanationSerializer)
    def get(self, request: Request, image_id: int, **kwargs: Any) -> Response:
        """A model's probabilities for an image, where it looked, and its early feature maps."""
        return self.answer(explaining.explain_image(self.viewer, image_id, *self.asked()))


class ExplainPictureView(_ExplainView):
    parser_classes = [UploadParser]

    @extend_schema(
        parameters=[WhatToExplain], request=PictureSerializer, responses=ExplanationSerializer
    )
    def post(self, request: Request, **kwargs: Any) -> Response:
        """The same for a picture that isn't in the project."""
        with one_upload(request) as arrival:
            return self.answer(
                explaining.explain_picture(self.viewer, arrival, *self.asked(), _source(request))
            )


class DownloadView(ProjectView):
    roles = {"GET": Role.REVIEWER}

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, model: str, **kwargs: Any) -> FileResponse:
        """The model with its classes and preprocessing, as safetensors and as ONNX."""
        version = registry.find(self.project, model)
        name = packages.file_name(version)
        return FileResponse(packages.fetch(version), as_attachment=True, filename=name)

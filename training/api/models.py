"""A project's models: comparing and judging them, and putting one in charge."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from inference import charge, registry, unpacking
from inference.api import FileSerializer
from inference.models import Appointment, ModelVersion
from labeling.api.base import ProjectView
from labeling.api.multipart import UploadParser, one_upload
from labeling.api.paging import paged
from labeling.models import Role
from training.api.scores import FigureSerializer, ModelAnswerSerializer, ModelReportSerializer
from training.judging import cells
from training.judging.bench import Bench
from training.status import list_activation_warnings


class VersionSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    address = serializers.CharField(help_text="What other routes call it: its number, or `live`.")
    recipe = serializers.CharField(help_text="A recipe's key, `live` or `loaded`.")
    backbone = serializers.CharField(help_text="Of a live model, or one that was live elsewhere.")
    name = serializers.CharField(help_text="Of a loaded model.")
    classes = serializers.ListField(child=serializers.CharField())
    training_labels = serializers.IntegerField(source="label_count")
    created_at = serializers.DateTimeField()


class ActivatedSerializer(VersionSerializer):
    warning = serializers.SerializerMethodField(help_text="About old regions and automatic labels.")

    def get_warning(self, version: ModelVersion) -> str:
        return " ".join(list_activation_warnings(version))


class StandingSerializer(serializers.Serializer):
    model = VersionSerializer(source="version")
    in_charge = serializers.BooleanField()
    accuracy = FigureSerializer(allow_null=True)
    macro_f1 = FigureSerializer(allow_null=True)
    calibration_error = serializers.FloatField(allow_null=True)
    provisional = serializers.BooleanField(source="assessment.provisional", allow_null=True)
    images_per_second = serializers.FloatField(source="card.images_per_second", allow_null=True)
    device = serializers.CharField(source="card.device")
    challenge = serializers.JSONField(source="card.challenge", allow_null=True)
    problem = serializers.CharField(source="card.message")


class JudgedSerializer(serializers.Serializer):
    model = VersionSerializer()
    test = ModelReportSerializer(allow_null=True)
    held_out = ModelReportSerializer(allow_null=True, help_text="On the source that it never saw.")


class CellSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    images = ModelAnswerSerializer(source="answers", many=True)
    next_page = serializers.IntegerField(allow_null=True)


class AppointmentSerializer(serializers.Serializer):
    model = serializers.IntegerField(
        source="version.number", allow_null=True, help_text="Null for the live model."
    )
    reason = serializers.ChoiceField(Appointment.Reason.choices)
    by = serializers.CharField(allow_null=True)
    created_at = serializers.DateTimeField()


class ModelsView(ProjectView):
    roles = {"GET": Role.REVIEWER}
    parser_classes = [UploadParser]

    @extend_schema(operation_id="list_models", responses=StandingSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Every model, scored on the same test images."""
        return Response(StandingSerializer(Bench(self.project).standings(), many=True).data)

    @extend_schema(request=FileSerializer, responses={201: VersionSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Load a downloaded model."""
        with one_upload(request) as arrival, arrival.open() as file:
            version = unpacking.load(project=self.project, file=file)
        return Response(VersionSerializer(version).data, status.HTTP_201_CREATED)


class OneModelView(ProjectView):
    roles = {"GET": Role.REVIEWER}

    @extend_schema(responses=JudgedSerializer)
    def get(self, request: Request, model: str, **_: Any) -> Response:
        """Its scores, confusion matrix, calibration and worst mistakes."""
        version, bench = registry.find(self.project, model), Bench(self.project)
        reports = {
            "test": bench.report(self.viewer, version),
            "held_out": bench.report(self.viewer, version, held_out=True),
        }
        return Response(JudgedSerializer({"model": version, **reports}).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, model: str, **_: Any) -> Response:
        charge.delete(version=registry.find(self.project, model))
        return Response(status=status.HTTP_204_NO_CONTENT)


class CellView(ProjectView):
    roles = {"GET": Role.REVIEWER}

    @extend_schema(parameters=[cells.Query], responses=CellSerializer)
    def get(self, request: Request, model: str, **_: Any) -> Response:
        """The images of a cell of the confusion matrix or, with no class given, all mistakes."""
        cell = cells.open_cell(
            self.viewer, registry.find(self.project, model), request.query_params
        )
        return Response(CellSerializer(cell).data)


class PromoteView(ProjectView):
    @extend_schema(request=None, responses=ActivatedSerializer)
    def post(self, request: Request, model: str, **_: Any) -> Response:
        """Put it in charge, whatever its score."""
        version = registry.find(self.project, model)
        charge.appoint(version=version, reason=charge.Reason.CHOSEN, by=self.user)
        return Response(ActivatedSerializer(version).data)


class RollBackView(ProjectView):
    @extend_schema(request=None, responses=ActivatedSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Give the charge back to the model that had it before."""
        version = charge.roll_back(project=self.project, by=self.user)
        return Response(ActivatedSerializer(version).data)


class AppointmentsView(ProjectView):
    roles = {"GET": Role.REVIEWER}

    @paged(AppointmentSerializer, "appointments")
    def get(self, request: Request, **_: Any) -> Any:
        """Which models have been in charge, newest first."""
        return charge.history(self.project)

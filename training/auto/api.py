"""Auto-accept over the API."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import ProjectView
from labeling.api.paging import paged
from training.auto import proposals, watch
from training.auto.advice import describe_missing_evidence
from training.models import Acceptance, AcceptedClass


class TallySerializer(serializers.Serializer):
    standing = serializers.IntegerField()
    withdrawn = serializers.IntegerField()
    audited = serializers.IntegerField()
    wrong = serializers.IntegerField()


class AcceptedClassSerializer(serializers.ModelSerializer):
    label = serializers.CharField(source="label.key")  # type: ignore[assignment]
    buries = serializers.CharField(source="buries.key", allow_null=True)
    tally = serializers.SerializerMethodField()
    advice = serializers.SerializerMethodField(help_text="What would give the `more` test labels.")

    class Meta:
        model = AcceptedClass
        exclude = ["id", "acceptance", "sequence"]

    def get_advice(self, row: AcceptedClass) -> str:
        return describe_missing_evidence(row)

    @extend_schema_field(TallySerializer)
    def get_tally(self, row: AcceptedClass) -> dict[str, int]:
        return vars(watch.tally(row))


class AcceptanceSerializer(serializers.ModelSerializer):
    model = serializers.IntegerField(source="version.number")
    classes = AcceptedClassSerializer(many=True)

    class Meta:
        model = Acceptance
        exclude = ["project", "version", "by", "last_vector_id", "serving", "legacy_test_ids"]


class AcceptancesView(ProjectView):
    @paged(AcceptanceSerializer, "acceptances")
    def get(self, request: Request, **_: Any) -> Any:
        """Each round of auto-accept, newest first."""
        return self.project.acceptances.order_by("-pk")

    @extend_schema(request=proposals.Terms, responses={201: AcceptanceSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Work out what auto-accept would settle. It changes no verdict until it is applied."""
        made = proposals.propose(project=self.project, by=self.user, terms=request.data)
        return Response(AcceptanceSerializer(made).data, status.HTTP_201_CREATED)


class ApplyView(ProjectView):
    @extend_schema(request=None, responses=AcceptanceSerializer)
    def post(self, request: Request, acceptance_id: int, **_: Any) -> Response:
        """Start giving the proposal's `auto` verdicts."""
        acceptance = get_object_or_404(self.project.acceptances, pk=acceptance_id)
        proposals.apply(acceptance=acceptance)
        return Response(AcceptanceSerializer(acceptance).data)


class WithdrawView(ProjectView):
    @extend_schema(request=None, responses=AcceptanceSerializer)
    def post(self, request: Request, acceptance_id: int, **_: Any) -> Response:
        """Withdraw its `auto` verdicts, and queue their images again."""
        acceptance = get_object_or_404(self.project.acceptances, pk=acceptance_id)
        watch.withdraw(acceptance=acceptance, by=self.user)
        return Response(AcceptanceSerializer(acceptance).data)

"""The quality report, and withdrawing a person's answers."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import ProjectView
from labeling.api.paging import paged
from labeling.fields import StrictSerializer, validated
from labeling.models import Role, Withdrawal
from labeling.quality.report import report_of
from labeling.review.withdrawals import restore, withdraw, withdrawals_of

PATIENCE_SECONDS = 3


class ShareSerializer(serializers.Serializer):
    value = serializers.FloatField(allow_null=True)
    hits = serializers.IntegerField()
    count = serializers.IntegerField()


class PersonSerializer(serializers.Serializer):
    username = serializers.CharField()
    images = serializers.IntegerField()
    median_seconds = serializers.FloatField(allow_null=True)
    timed = serializers.IntegerField()
    checks = ShareSerializer(help_text="Check questions answered rightly.")
    shown = ShareSerializer(help_text="Agreement with a suggestion that was in view.")
    blind = ShareSerializer(help_text="Agreement with a suggestion that was hidden.")
    sway = serializers.FloatField(
        allow_null=True, help_text="Their difference, at equal confidence."
    )


class AgreementSerializer(serializers.Serializer):
    alpha = serializers.FloatField(allow_null=True)
    images = serializers.IntegerField()
    answers = serializers.IntegerField()


class ConfusionSerializer(serializers.Serializer):
    first = serializers.CharField(source="first.key")
    second = serializers.CharField(source="second.key")
    images = serializers.IntegerField()


class ReportSerializer(serializers.Serializer):
    people = PersonSerializer(many=True)
    agreement = AgreementSerializer(allow_null=True)
    confusions = ConfusionSerializer(many=True)
    fresh = serializers.BooleanField(help_text="False while the latest labels are being counted.")


class PeriodSerializer(StrictSerializer):
    username = serializers.CharField()
    since = serializers.DateTimeField(default=None, allow_null=True)
    before = serializers.DateTimeField(default=None, allow_null=True)


class WithdrawalSerializer(serializers.ModelSerializer):
    username = serializers.CharField(source="user.username")
    by = serializers.CharField(source="by.username")

    class Meta:
        model = Withdrawal
        fields = ["id", "username", "since", "before", "count", "by", "created_at", "restored_at"]


class QualityView(ProjectView):
    roles = {"GET": Role.REVIEWER}

    @extend_schema(responses=ReportSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """Each annotator's figures, and how well people agree."""
        return Response(ReportSerializer(report_of(self.project, PATIENCE_SECONDS)).data)


class WithdrawalsView(ProjectView):
    @paged(
        WithdrawalSerializer, "withdrawals", username=serializers.CharField(source="user__username")
    )
    def get(self, request: Request, **_: Any) -> Any:
        """Withdrawals of people's answers, newest first."""
        return withdrawals_of(self.project)

    @extend_schema(request=PeriodSerializer, responses={201: WithdrawalSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Set aside all that one person answered in a period. It stays in the history."""
        period = validated(PeriodSerializer, request.data)
        made = withdraw(project=self.project, by=self.user, **period)
        return Response(WithdrawalSerializer(made).data, status.HTTP_201_CREATED)


class RestoreView(ProjectView):
    @extend_schema(request=None, responses=WithdrawalSerializer)
    def post(self, request: Request, withdrawal_id: int, **_: Any) -> Response:
        """Let withdrawn answers count again."""
        withdrawal = get_object_or_404(withdrawals_of(self.project), pk=withdrawal_id)
        restore(withdrawal=withdrawal)
        return Response(WithdrawalSerializer(withdrawal).data)

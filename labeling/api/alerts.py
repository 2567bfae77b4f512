"""Alerts, and the rules that raise them."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import ProjectView
from labeling.api.paging import paged
from labeling.models import Alert, AlertRule, Delivery, Role
from labeling.stations.alerts.rules import RuleChanges, remove_rule, save_rule
from labeling.stations.alerts.wording import alerts_of


class DeliverySerializer(serializers.ModelSerializer):
    class Meta:
        model = Delivery
        fields = ["event", "email", "attempts", "due_at", "sent_at", "error"]


class AlertSerializer(serializers.ModelSerializer):
    source = serializers.CharField(source="source.name")  # type: ignore[assignment]
    deliveries = DeliverySerializer(many=True)

    class Meta:
        model = Alert
        fields = [
            "id",
            "rule",
            "source",
            "kind",
            "classes",
            "started_at",
            "ended_at",
            "end_reason",
            "deliveries",
        ]


class RuleSerializer(serializers.ModelSerializer):
    source = serializers.CharField(source="source.name", allow_null=True)  # type: ignore[assignment]
    has_webhook = serializers.BooleanField(source="webhook")
    webhook = serializers.CharField(
        required=False, help_text="Only a site admin is shown it, and its secret."
    )
    secret = serializers.CharField(required=False)

    class Meta:
        model = AlertRule
        fields = [
            "id",
            "kind",
            "source",
            "classes",
            "frames",
            "minutes",
            "emails",
            "has_webhook",
            "webhook",
            "secret",
        ]


class _RulesView(ProjectView):
    def shown(self, rule: AlertRule) -> dict[str, Any]:
        hidden = () if self.user.is_superuser else ("webhook", "secret")
        return {
            name: value for name, value in RuleSerializer(rule).data.items() if name not in hidden
        }


class AlertsView(ProjectView):
    roles = {"GET": Role.REVIEWER}

    @paged(
        AlertSerializer,
        "alerts",
        source=serializers.CharField(source="source__name"),
        open=serializers.BooleanField(source="ended_at__isnull"),
    )
    def get(self, request: Request, **_: Any) -> Any:
        """The latest alerts. Those that go on come first."""
        return alerts_of(self.project).prefetch_related("deliveries")


class RulesView(_RulesView):
    @extend_schema(responses=RuleSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The project's alert rules."""
        return Response(list(map(self.shown, self.project.alert_rules.select_related("source"))))

    @extend_schema(request=RuleChanges, responses={200: RuleSerializer, 201: RuleSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Add one. If an equal rule exists, that one is returned with status 200."""
        new_rule = AlertRule(project=self.project)
        rule = save_rule(rule=new_rule, changes=request.data, by=self.user)
        code = status.HTTP_201_CREATED if rule is new_rule else status.HTTP_200_OK
        return Response(self.shown(rule), code)


class RuleView(_RulesView):
    @extend_schema(request=RuleChanges, responses=RuleSerializer)
    def patch(self, request: Request, rule_id: int, **_: Any) -> Response:
        """Change one."""
        rule = get_object_or_404(self.project.alert_rules, pk=rule_id)
        return Response(self.shown(save_rule(rule=rule, changes=request.data, by=self.user)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, rule_id: int, **_: Any) -> Response:
        """Remove one. Its alerts stay in the list."""
        remove_rule(rule=get_object_or_404(self.project.alert_rules, pk=rule_id))
        return Response(status=status.HTTP_204_NO_CONTENT)

"""Recipes, their runs and their schedules."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import ProjectView, SignedInView
from labeling.api.paging import paged
from labeling.fields import validated
from labeling.models import Role
from training.models import Schedule, TrainingRun
from training.recipes import RECIPES
from training.runs import control, orders, schedules


class Translated(serializers.CharField):
    def to_representation(self, value: str) -> str:
        return gettext(value)


class SettingSerializer(serializers.Serializer):
    name = serializers.CharField()
    title = Translated(source="rule.title")
    type = serializers.CharField(help_text="int, float, bool or str.")
    default = serializers.JSONField()
    ours = serializers.BooleanField(source="rule.ours", help_text="The default isn't a paper's.")
    within = serializers.ListField(
        source="rule.within", child=serializers.FloatField(), allow_null=True
    )
    choices = serializers.ListField(source="rule.choices", child=serializers.CharField())


class RecipeSerializer(serializers.Serializer):
    key = serializers.CharField()
    title = Translated()
    summary = Translated()
    paper = serializers.CharField()
    settings = SettingSerializer(many=True)


class StartSerializer(orders.OrderSerializer):
    promote = serializers.BooleanField(
        default=False, help_text="Put its model in charge whatever its score."
    )


class RunSerializer(serializers.ModelSerializer):
    held_out = serializers.CharField(allow_null=True)
    by = serializers.CharField(allow_null=True)
    error = serializers.CharField(source="message")
    model = serializers.IntegerField(source="version.number", allow_null=True)

    class Meta:
        model = TrainingRun
        exclude = [
            "project",
            "examples",
            "tests",
            "fingerprint",
            "version",
            "error_values",
            "curve",
        ]


class RunWithCurveSerializer(RunSerializer):
    class Meta:
        model = TrainingRun
        exclude = [name for name in RunSerializer.Meta.exclude if name != "curve"]


class FrozenSerializer(serializers.Serializer):
    image = serializers.IntegerField()
    label = serializers.CharField()  # type: ignore[assignment]
    validation = serializers.BooleanField(help_text="It stopped and calibrated the fit.")


class ScheduleSerializer(serializers.ModelSerializer):
    held_out = serializers.CharField(allow_null=True)

    class Meta:
        model = Schedule
        exclude = ["project"]


class RecipesView(SignedInView):
    @extend_schema(responses=RecipeSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The recipes, and their settings."""
        rows = [vars(each) | {"settings": orders.settings_of(each)} for each in RECIPES.values()]
        return Response(RecipeSerializer(rows, many=True).data)


class RunsView(ProjectView):
    roles = {"GET": Role.REVIEWER}

    @paged(
        RunSerializer,
        "runs",
        recipe=serializers.CharField(),
        state=serializers.ChoiceField(TrainingRun.State.choices),
    )
    def get(self, request: Request, **_: Any) -> Any:
        """Newest first."""
        return control.runs_of(self.project)

    @extend_schema(request=StartSerializer, responses={201: RunSerializer, 200: RunSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Start a run. With unchanged labels and settings, it answers 200 and the earlier run."""
        given = validated(StartSerializer, request.data)
        promote = given.pop("promote")
        order = orders.check(self.project, **given)
        started = control.start(project=self.project, order=order, by=self.user, promote=promote)
        code = status.HTTP_201_CREATED if started.new else status.HTTP_200_OK
        return Response(RunSerializer(started.run).data, code)


class RunView(ProjectView):
    roles = {"GET": Role.REVIEWER}

    @extend_schema(responses=RunWithCurveSerializer)
    def get(self, request: Request, run_id: int, **_: Any) -> Response:
        run = get_object_or_404(control.runs_of(self.project), pk=run_id)
        return Response(RunWithCurveSerializer(run).data)


class FrozenView(ProjectView):
    roles = {"GET": Role.REVIEWER}

    @paged(FrozenSerializer, "frozen")
    def get(self, request: Request, run_id: int, **_: Any) -> Any:
        """The images, labels and split that the run froze."""
        examples = get_object_or_404(self.project.runs, pk=run_id).examples
        return [{"image": pk, "label": key, "validation": v} for pk, key, v in examples]


class RunActionView(ProjectView):
    @extend_schema(operation_id="act_on_run", request=None, responses=RunSerializer)
    def post(self, request: Request, run_id: int, run_action: str, **_: Any) -> Response:
        """`cancel` a run, `resume` it from its checkpoint, or `repeat` it as a new one."""
        run = get_object_or_404(control.runs_of(self.project), pk=run_id)
        return Response(RunSerializer(control.act(run_action, run=run, by=self.user)).data)


class SchedulesView(ProjectView):
    roles = {"GET": Role.REVIEWER}

    @extend_schema(responses=ScheduleSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        return Response(ScheduleSerializer(self.project.schedules.all(), many=True).data)

    @extend_schema(request=schedules.Timetable, responses={201: ScheduleSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Have a recipe trained again by itself. This replaces the recipe's earlier schedule."""
        schedule = schedules.set_schedule(project=self.project, given=request.data)
        return Response(ScheduleSerializer(schedule).data, status.HTTP_201_CREATED)


class ScheduleView(ProjectView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, schedule_id: int, **_: Any) -> Response:
        get_object_or_404(self.project.schedules, pk=schedule_id).delete()
        return Response(status=status.HTTP_204_NO_CONTENT)

"""A project's classes, and its guide."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import class_changes
from labeling.api.base import ProjectView
from labeling.api.cards import CardSerializer
from labeling.browse.guide import guide_for
from labeling.class_changes import ClassChanges
from labeling.classes import ClassFinder
from labeling.fields import validated
from labeling.models import LabelClass, Role


class SchemeClassSerializer(serializers.Serializer):
    key = serializers.CharField()
    name = serializers.CharField()
    name_zh = serializers.CharField()
    abbreviation = serializers.CharField()
    definition = serializers.CharField()
    definition_zh = serializers.CharField()
    lookalikes = serializers.CharField()
    lookalikes_zh = serializers.CharField()


class ClassSerializer(SchemeClassSerializer):
    id = serializers.IntegerField()
    hotkey = serializers.CharField()
    colour = serializers.CharField()
    in_use = serializers.BooleanField()
    merged_into = serializers.CharField(source="merged_into.key", allow_null=True)


class MergeSerializer(serializers.Serializer):
    into = serializers.CharField(help_text="The class that takes its labels.")


class GuideSerializer(serializers.Serializer):
    label = ClassSerializer()  # type: ignore[assignment]
    examples = CardSerializer(many=True)


class ClassesView(ProjectView):
    roles = {"GET": Role.ANNOTATOR}

    @extend_schema(responses=ClassSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The classes in order, with retired and merged ones."""
        return Response(ClassSerializer(self.project.classes.all(), many=True).data)

    @extend_schema(request=ClassChanges, responses={201: ClassSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Add a class. Its key is its name as given."""
        label = class_changes.add_class(project=self.project, changes=request.data)
        return Response(ClassSerializer(label).data, status.HTTP_201_CREATED)


class OneClassView(ProjectView):
    label: LabelClass

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.label = get_object_or_404(self.project.classes, pk=kwargs["class_id"])

    def changed(self) -> Response:
        return Response(ClassSerializer(self.label).data)


class ClassView(OneClassView):
    @extend_schema(request=ClassChanges, responses=ClassSerializer)
    def patch(self, request: Request, **_: Any) -> Response:
        """Rename or move a class, or change its hotkey, colour or guide. Its key stays."""
        class_changes.edit_class(label=self.label, changes=request.data)
        return self.changed()


class MergeView(OneClassView):
    @extend_schema(request=MergeSerializer, responses=ClassSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Count the class's labels for another class."""
        into = ClassFinder(self.project).find(validated(MergeSerializer, request.data)["into"])
        class_changes.merge_class(label=self.label, into=into)
        return self.changed()


class RetireView(OneClassView):
    @extend_schema(request=None, responses=ClassSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Stop offering and suggesting the class. Its labels stay."""
        class_changes.retire_class(label=self.label)
        return self.changed()


class RestoreView(OneClassView):
    @extend_schema(request=None, responses=ClassSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Bring back a retired or merged class, with its labels."""
        class_changes.restore_class(label=self.label)
        return self.changed()


class GuideView(ProjectView):
    roles = {"GET": Role.ANNOTATOR}

    @extend_schema(responses=GuideSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Each class in use, with its pinned examples."""
        return Response(GuideSerializer(guide_for(self.viewer), many=True).data)

"""Practising on reviewed images."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import ProjectView
from labeling.api.cards import CardSerializer
from labeling.browse.cards import card_or_404
from labeling.classes import ClassFinder
from labeling.fields import id_field, validated
from labeling.models import Role
from labeling.queue.checks import next_practice, practise


class QuestionSerializer(serializers.Serializer):
    image = CardSerializer(allow_null=True)


class TrySerializer(serializers.Serializer):
    image = id_field()
    label = serializers.CharField()  # type: ignore[assignment]


class LessonSerializer(serializers.Serializer):
    right = serializers.BooleanField()
    label = serializers.CharField(source="label.key")  # type: ignore[assignment]
    comment = serializers.CharField(help_text="The reviewer's.")


class PracticeView(ProjectView):
    roles = {"GET": Role.ANNOTATOR, "POST": Role.ANNOTATOR}

    @extend_schema(responses=QuestionSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """A reviewed image to practise on, without its label."""
        pk = next_practice(project=self.project, user=self.user)
        card = pk and card_or_404(self.viewer, pk).without_answers()
        return Response(QuestionSerializer({"image": card}).data)

    @extend_schema(request=TrySerializer, responses=LessonSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Try an answer, and learn the right one. It changes no verdict."""
        given = validated(TrySerializer, request.data)
        finder = ClassFinder(self.project)
        label = finder.final(finder.find(given["label"]))
        lesson = practise(
            project=self.project, user=self.user, image_id=given["image"], label=label
        )
        return Response(LessonSerializer(lesson).data)

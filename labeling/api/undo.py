"""Taking answers back."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import ProjectView
from labeling.api.cards import CardSerializer
from labeling.api.queue import ImageIdsSerializer
from labeling.browse.cards import cards
from labeling.fields import validated
from labeling.models import Annotation, Role
from labeling.queue import undo


class WhichActionSerializer(serializers.Serializer):
    bulk = serializers.BooleanField(default=False, help_text="Look among answers given in a grid.")
    review = serializers.BooleanField(default=False, help_text="Look among your decisions.")


class ActionSerializer(serializers.Serializer):
    client_id = serializers.CharField()
    kind = serializers.ChoiceField(Annotation.Kind.choices)
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    images = CardSerializer(many=True)


class LastActionSerializer(serializers.Serializer):
    action = ActionSerializer(allow_null=True)


class UndoSerializer(serializers.Serializer):
    client_id = serializers.CharField(max_length=64)
    tab = serializers.CharField(
        required=False, allow_blank=True, max_length=64, help_text="Lease the images to this tab."
    )


class UndoView(ProjectView):
    roles = {"GET": Role.ANNOTATOR, "POST": Role.ANNOTATOR}

    @extend_schema(parameters=[WhichActionSerializer], responses=LastActionSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """Your latest action that can be undone."""
        which = validated(WhichActionSerializer, request.query_params)
        action = None
        if answers := undo.last_action(viewer=self.viewer, **which):
            first = answers[0]
            viewer = self.viewer.judge() if which["review"] else self.viewer.labelling()
            action = {
                "client_id": first.client_id,
                "kind": first.kind,
                "label": first.label and first.label.key,
                "images": cards(viewer, [answer.image_id for answer in answers]),
            }
        return Response(LastActionSerializer({"action": action}).data)

    @extend_schema(request=UndoSerializer, responses=ImageIdsSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Take back all of your answers that have this client id. They stay in the history."""
        given = validated(UndoSerializer, request.data)
        return Response({"images": undo.undo(viewer=self.viewer, **given)})


class QueueAgainView(ProjectView):
    roles = {"POST": Role.ANNOTATOR}

    @extend_schema(request=ImageIdsSerializer, responses=ImageIdsSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Put skipped images back in the queue: those you skipped or, for a reviewer, any."""
        ids = validated(ImageIdsSerializer, request.data)["images"]
        return Response({"images": undo.queue_again(viewer=self.viewer, image_ids=ids)})

"""One image: its facts and history, pinning it, and deleting it."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import ProjectView
from labeling.api.cards import CardSerializer
from labeling.api.queue import ImageIdsSerializer
from labeling.browse.cards import card_or_404
from labeling.browse.details import details_of
from labeling.browse.guide import set_pinned
from labeling.deletion import delete_images, let_deleted_images_in
from labeling.fields import validated
from labeling.models import Annotation, Role


class HistorySerializer(serializers.ModelSerializer):
    user = serializers.CharField(source="user.username", allow_null=True)
    label = serializers.CharField(source="label.key", allow_null=True)  # type: ignore[assignment]
    shown_label = serializers.CharField(source="shown_label.key", allow_null=True)
    undone_at = serializers.DateTimeField(source="undo.created_at", allow_null=True)
    withdrawn_at = serializers.DateTimeField(source="withdrawal.created_at", allow_null=True)

    class Meta:
        model = Annotation
        fields = [
            *("id", "user", "author", "origin", "kind", "label", "comment", "shown_label"),
            *("shown_confidence", "seconds", "bulk", "created_at", "undone_at", "withdrawn_at"),
        ]


class DetailsSerializer(serializers.Serializer):
    image = CardSerializer(source="card")
    size = serializers.IntegerField(source="image.size")
    sha256 = serializers.CharField(source="image.sha256")
    created_at = serializers.DateTimeField(source="image.created_at")
    other_paths = serializers.ListField(child=serializers.CharField())
    history = HistorySerializer(many=True)
    before = CardSerializer(allow_null=True)
    after = CardSerializer(allow_null=True)


class LossSerializer(serializers.Serializer):
    images = serializers.IntegerField()
    labels = serializers.IntegerField()
    annotations = serializers.IntegerField()


class CountSerializer(serializers.Serializer):
    count = serializers.IntegerField()


class ImageView(ProjectView):
    roles = {"GET": Role.ANNOTATOR}

    @extend_schema(responses=DetailsSerializer)
    def get(self, request: Request, image_id: int, **_: Any) -> Response:
        """An image's facts, its history, and the frames just before and after it."""
        return Response(DetailsSerializer(details_of(self.viewer, image_id)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, image_id: int, **_: Any) -> Response:
        """Delete an image and its labels, for good."""
        delete_images(project=self.project, image_ids=[card_or_404(self.viewer, image_id).id])
        return Response(status=status.HTTP_204_NO_CONTENT)


class DeleteImagesView(ProjectView):
    @extend_schema(request=ImageIdsSerializer, responses=LossSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Delete several images and their labels, all or none."""
        ids = validated(ImageIdsSerializer, request.data)["images"]
        return Response(LossSerializer(delete_images(project=self.project, image_ids=ids)).data)


class DeletedImagesView(ProjectView):
    @extend_schema(responses={200: CountSerializer})
    def delete(self, request: Request, **_: Any) -> Response:
        """Forget which images were deleted, so that they can be uploaded again."""
        return Response({"count": let_deleted_images_in(project=self.project)})


class PinView(ProjectView):
    roles = {"PUT": Role.REVIEWER, "DELETE": Role.REVIEWER}

    @extend_schema(request=None, responses={204: None})
    def put(self, request: Request, image_id: int, **_: Any) -> Response:
        """Show the image in the guide, as an example of its class."""
        set_pinned(project=self.project, image_id=image_id, pinned=True)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, image_id: int, **_: Any) -> Response:
        """Take the image out of the guide."""
        set_pinned(project=self.project, image_id=image_id, pinned=False)
        return Response(status=status.HTTP_204_NO_CONTENT)

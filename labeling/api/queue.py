"""Asking for the next images, and giving them back."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import ProjectView
from labeling.api.cards import CardSerializer, card_data
from labeling.browse.cards import cards
from labeling.browse.filters import MAX_PAGE
from labeling.errors import RefusedError
from labeling.fields import ids_field, validated
from labeling.models import Role, Side, Slot
from labeling.queue import leases
from labeling.queue.blind_filter import BlindFilter
from labeling.review.feedback import reasons_for_return


class TabSerializer(serializers.Serializer):
    tab = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=64,
        help_text="Tells apart one person's windows or programs, which get different images.",
    )


class NextSerializer(TabSerializer):
    count = serializers.IntegerField(default=1, min_value=1, max_value=leases.MAX_COUNT)


class SourcePeriodSerializer(serializers.Serializer):
    source = serializers.CharField(required=False, help_text="Only its test images.")  # type: ignore[assignment]
    since = serializers.DateTimeField(required=False, help_text="Captured at or after.")
    before = serializers.DateTimeField(required=False, help_text="Captured before.")


class BlindFilterSerializer(SourcePeriodSerializer):
    split = serializers.ChoiceField(
        [Side.TEST.value], required=False, help_text="Lease only test images. The others need it."
    )


def read_blind_filter(parameters: Mapping[str, Any]) -> BlindFilter | None:
    given = dict(validated(BlindFilterSerializer, parameters)) if parameters else {}
    if given and not given.pop("split", None):
        raise RefusedError(gettext("“source”, “since” and “before” need split=test."))
    return BlindFilter(**given) if parameters.get("split") else None


class ImageIdsSerializer(serializers.Serializer):
    images = ids_field(MAX_PAGE)


class TabImagesSerializer(TabSerializer, ImageIdsSerializer):
    pass


class LeaseSerializer(CardSerializer):
    reason = serializers.ChoiceField(Slot.Reason.choices)
    comment = serializers.CharField(help_text="The reviewer's, on an image that was sent back.")


class LeasesSerializer(serializers.Serializer):
    images = LeaseSerializer(many=True)
    class_version = serializers.IntegerField(help_text="Rises when the classes change.")


class TakenSerializer(serializers.Serializer):
    taken = ids_field(MAX_PAGE)


class NextView(ProjectView):
    roles = {"POST": Role.ANNOTATOR}

    @extend_schema(
        parameters=[BlindFilterSerializer], request=NextSerializer, responses=LeasesSerializer
    )
    def post(self, request: Request, **_: Any) -> Response:
        """Lease images to label. Those that you hold come first, with their leases renewed."""
        wanted = validated(NextSerializer, request.data)
        only = read_blind_filter(request.query_params)
        reasons = leases.lease(project=self.project, user=self.user, only=only, **wanted)
        returned = [pk for pk, reason in reasons.items() if reason == Slot.Reason.RETURNED]
        comments = reasons_for_return(returned) if returned else {}
        images = []
        for card in cards(self.viewer.labelling(), list(reasons)):
            masked = card.blind and card.id not in comments
            reason = Slot.Reason.BLIND if masked else reasons[card.id]
            images.append(
                card_data(card) | {"reason": reason, "comment": comments.get(card.id, "")}
            )
        return Response({"images": images, "class_version": self.project.class_version})


class HoldView(ProjectView):
    roles = {"POST": Role.ANNOTATOR}

    @extend_schema(request=TabImagesSerializer, responses=TakenSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Lease particular images, and learn which of them someone else has."""
        given = validated(TabImagesSerializer, request.data)
        taken = leases.hold(
            project=self.project, user=self.user, tab=given["tab"], image_ids=given["images"]
        )
        return Response({"taken": taken})


class ReleaseView(ProjectView):
    roles = {"POST": Role.ANNOTATOR}

    @extend_schema(request=TabImagesSerializer, responses={204: None})
    def post(self, request: Request, **_: Any) -> Response:
        """Give leased images back unanswered."""
        given = validated(TabImagesSerializer, request.data)
        leases.release(
            project=self.project, user=self.user, tab=given["tab"], image_ids=given["images"]
        )
        return Response(status=status.HTTP_204_NO_CONTENT)

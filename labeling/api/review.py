"""The review queue, and what annotators hear back from it. Decisions go to `annotations/`."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import ProjectView
from labeling.api.cards import CardSerializer, card_data
from labeling.api.details import HistorySerializer
from labeling.api.queue import (
    NextSerializer,
    SourcePeriodSerializer,
    TabImagesSerializer,
    TakenSerializer,
)
from labeling.browse.cards import cards
from labeling.browse.details import histories
from labeling.browse.filters import FilterSerializer, read_review_filters
from labeling.classes import ClassFinder
from labeling.fields import id_field, ids_field, validated
from labeling.models import Role
from labeling.progress import flag_counts
from labeling.queue.blind_filter import BlindFilter
from labeling.review import feedback
from labeling.review.handout import hold_for_review, lease_for_review


class CountsSerializer(serializers.Serializer):
    reasons = serializers.DictField(child=serializers.IntegerField())
    unlabelled_test_images = serializers.IntegerField(
        help_text="No review shows their predictions. `next/?split=test` leases them."
    )


class ReviewItemSerializer(CardSerializer):
    history = HistorySerializer(many=True)
    copy = CardSerializer(allow_null=True, help_text="The near copy that has another label.")


class ReviewItemsSerializer(serializers.Serializer):
    images = ReviewItemSerializer(many=True)
    class_version = serializers.IntegerField()


class FeedbackSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    image = serializers.IntegerField(source="answer.image_id")
    answer = HistorySerializer()
    decision = HistorySerializer()
    read = serializers.BooleanField()


class OlderSerializer(serializers.Serializer):
    before = id_field(required=False, help_text="The last id of the page before.")


class ReadSerializer(serializers.Serializer):
    read = ids_field(feedback.PAGE)


class CountsView(ProjectView):
    roles = {"GET": Role.REVIEWER}

    @extend_schema(parameters=[SourcePeriodSerializer], responses=CountsSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """How many images wait for each reason. `images/?reason=any` lists them in order."""
        only = BlindFilter(**validated(SourcePeriodSerializer, request.query_params))
        test_count = only.find_images(self.project).count()
        return Response(
            {"reasons": flag_counts(self.project), "unlabelled_test_images": test_count}
        )


class NextView(ProjectView):
    roles = {"POST": Role.REVIEWER}

    @extend_schema(
        parameters=[FilterSerializer], request=NextSerializer, responses=ReviewItemsSerializer
    )
    def post(self, request: Request, **_: Any) -> Response:
        """Lease images to review, with their histories. Those that you hold come first."""
        viewer, finder = self.viewer.judge(), ClassFinder(self.project)
        filters = read_review_filters(request.query_params, finder)
        wanted = validated(NextSerializer, request.data)
        leased = cards(viewer, lease_for_review(viewer=viewer, filters=filters, **wanted), finder)
        twins = {card.id: why.other for card in leased for why in card.flags if why.other}
        copies = {card.id: card_data(card) for card in cards(viewer, list(twins.values()), finder)}
        said = histories(viewer, leased)
        images = [
            card_data(card)
            | {"history": HistorySerializer(said[card.id], many=True).data}
            | {"copy": copies.get(twins.get(card.id, 0))}
            for card in leased
        ]
        return Response({"images": images, "class_version": self.project.class_version})


class HoldView(ProjectView):
    roles = {"POST": Role.REVIEWER}

    @extend_schema(request=TabImagesSerializer, responses=TakenSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Lease particular images to review, and learn which of them another reviewer has."""
        given = validated(TabImagesSerializer, request.data)
        taken = hold_for_review(viewer=self.viewer, tab=given["tab"], image_ids=given["images"])
        return Response({"taken": taken})


class FeedbackView(ProjectView):
    roles = {"GET": Role.ANNOTATOR, "POST": Role.ANNOTATOR}

    @extend_schema(parameters=[OlderSerializer], responses=FeedbackSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Reviewers' corrections of your answers, and their comments: the newest 100."""
        older = validated(OlderSerializer, request.query_params)
        rows = feedback.page_for(self.project, self.user, **older)
        return Response(FeedbackSerializer(rows, many=True).data)

    @extend_schema(request=ReadSerializer, responses={204: None})
    def post(self, request: Request, **_: Any) -> Response:
        """Mark feedback as read."""
        feedback.mark_read(self.project, self.user, validated(ReadSerializer, request.data)["read"])
        return Response(status=status.HTTP_204_NO_CONTENT)

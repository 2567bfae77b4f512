"""Saving answers."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import roles
from labeling.api.base import ProjectView
from labeling.api.details import HistorySerializer
from labeling.api.paging import paged
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.fields import id_field, share_field, validated
from labeling.models import MAX_ID, Annotation, Role
from labeling.queue.answers import Answer, record

MAX_ANSWERS = 5000
MAX_COMMENT = 2000


class ShownSerializer(serializers.Serializer):
    label = serializers.CharField()  # type: ignore[assignment]
    confidence = share_field(allow_null=True, default=None)


class AnswerSerializer(serializers.Serializer):
    image = id_field()
    label = serializers.CharField(required=False, allow_null=True)  # type: ignore[assignment]
    kind = serializers.ChoiceField(Annotation.Kind.choices, default=Annotation.Kind.LABEL)
    comment = serializers.CharField(default="", allow_blank=True, max_length=MAX_COMMENT)
    client_id = serializers.CharField(
        max_length=64,
        required=False,
        help_text="Makes it harmless to send the answer again. Answers that share it undo as one.",
    )
    seconds = serializers.FloatField(min_value=0, max_value=1e9, allow_null=True, default=None)
    shown = ShownSerializer(
        allow_null=True, default=None, help_text="The suggestion that was on screen, if any."
    )
    bulk = serializers.BooleanField(default=False, help_text="Given in a grid, and so not blind.")
    review = serializers.BooleanField(
        default=False, help_text="A reviewer's decision, which replaces the annotators' answers."
    )
    as_of = serializers.IntegerField(
        min_value=0,
        max_value=MAX_ID,
        allow_null=True,
        default=None,
        help_text="From the image as you got it. A decision gets 409 if someone has acted since.",
    )


class SavedSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="annotation.pk")
    image = serializers.IntegerField(source="annotation.image_id")
    client_id = serializers.CharField(source="annotation.client_id")
    notice = serializers.CharField(help_text="Says so if someone else acted on the image first.")


SAVED = SavedSerializer()


class GivenSerializer(HistorySerializer):
    class Meta(HistorySerializer.Meta):
        fields = [*HistorySerializer.Meta.fields, "image", "client_id"]


class AnnotationsView(ProjectView):
    roles = {"GET": Role.REVIEWER, "POST": Role.ANNOTATOR}

    @paged(
        GivenSerializer,
        "annotations",
        image=id_field(),
        annotator=serializers.CharField(source="user__username"),
        origin=serializers.ChoiceField(Annotation.Origin.choices),
        after=id_field(source="pk__gt", help_text="The last id that you have."),
    )
    def get(self, request: Request, **kwargs: Any) -> Any:
        """Every answer, oldest first, undone and withdrawn ones included."""
        related = ("user", "label", "shown_label", "undo", "withdrawal")
        return self.project.annotations.select_related(*related).order_by("pk")

    @extend_schema(request=AnswerSerializer, responses={201: SavedSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Save one answer or a list of them, all or none. The reply comes once they are on disk."""
        many = isinstance(request.data, list)
        options = {"many": True, "max_length": MAX_ANSWERS} if many else {}
        given = validated(AnswerSerializer, request.data, **options)
        finder = ClassFinder(self.project)
        answers = [_answer(finder, fields) for fields in (given if many else [given])]
        if any(answer.origin == Annotation.Origin.REVIEW for answer in answers):
            roles.require(self.role, Role.REVIEWER)
        saved = record(project=self.project, user=self.user, answers=answers)
        data = list(map(SAVED.to_representation, saved))
        return Response(data if many else data[0], status.HTTP_201_CREATED)


def _answer(finder: ClassFinder, fields: dict[str, Any]) -> Answer:
    label, shown = fields.pop("label", None), fields.pop("shown")
    if (fields["kind"] == Annotation.Kind.LABEL) != bool(label):
        raise RefusedError(_("An answer needs a “label”, or another “kind” and no label."))
    return Answer(
        image_id=fields.pop("image"),
        label=finder.find(label) if label else None,
        shown_label=shown and finder.find(shown["label"]),
        shown_confidence=shown and shown["confidence"],
        origin=Annotation.Origin.REVIEW if fields.pop("review") else Annotation.Origin.PERSON,
        **fields,
    )

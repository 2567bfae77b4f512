"""An image, as every API answer gives it."""

from typing import Any

from rest_framework import serializers

from labeling.browse.cards import Card
from labeling.models import Flag, Image, Side, Verdict
from labeling.regions import Shape

UNFAMILIAR = "The image is unlike any that has a label, so the class is only a guess."


class RegionSerializer(serializers.Serializer):
    """A box in shares of the frame's width and height. A circle fills its box."""

    shape = serializers.ChoiceField(Shape.choices)
    left = serializers.FloatField()
    top = serializers.FloatField()
    right = serializers.FloatField()
    bottom = serializers.FloatField()


class ChanceSerializer(serializers.Serializer):
    label = serializers.CharField()  # type: ignore[assignment]
    confidence = serializers.FloatField()


class SuggestionSerializer(ChanceSerializer):
    top = ChanceSerializer(many=True)
    model = serializers.IntegerField(
        allow_null=True, help_text="The number of the model that made it."
    )
    unfamiliar = serializers.BooleanField(help_text=UNFAMILIAR)


class WhySerializer(serializers.Serializer):
    reason = serializers.ChoiceField(Flag.Reason.choices)
    other = serializers.IntegerField(allow_null=True, help_text="The near copy's id.")
    answers = serializers.ListField(child=serializers.CharField())


def chances(top: list[tuple[str, float]]) -> list[dict[str, Any]]:
    return [{"label": key, "confidence": chance} for key, chance in top]


def card_data(card: Card) -> dict[str, Any]:
    """Written out, since DRF's field-by-field way would double the time of a page of 100."""
    data = vars(card) | {"label": card.label and card.label.key}
    data["flags"] = [vars(each) for each in card.flags]
    if card.captured_at:
        data["captured_at"] = card.captured_at.isoformat().replace("+00:00", "Z")
    if suggestion := card.suggestion:
        plain = {"label": suggestion.label.key, "top": chances(suggestion.top)}
        data["suggestion"] = vars(suggestion) | plain
    return data


class CardSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    path = serializers.CharField()
    url = serializers.CharField(help_text="The picture, at up to 2,048 px.")
    thumbnail = serializers.CharField()
    full = serializers.CharField()
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    captured_at = serializers.DateTimeField(allow_null=True)
    source = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    region = RegionSerializer(allow_null=True)
    split = serializers.ChoiceField(Side.choices, allow_null=True)
    state = serializers.ChoiceField(Image.State.choices)
    wanted = serializers.BooleanField(help_text="You may still be asked to label it.")
    blind = serializers.BooleanField(help_text="You get no suggestion or other hint about it.")
    hidden = serializers.BooleanField(help_text="You aren't shown what others said of it.")
    hides_path = serializers.BooleanField(
        help_text="Its path and time could give its class away, so show neither to the annotator."
    )
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    basis = serializers.ChoiceField(Verdict.Basis.choices, allow_null=True)
    pinned = serializers.BooleanField()
    suggestion = SuggestionSerializer(allow_null=True)
    flags = WhySerializer(many=True, help_text="In review: why it is there.")
    as_of = serializers.IntegerField(help_text="Send it back with your answer.")

    def to_representation(self, instance: Card) -> dict[str, Any]:
        return card_data(instance)

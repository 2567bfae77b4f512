"""Scores and reports, as the API gives them."""

from rest_framework import serializers


class FigureSerializer(serializers.Serializer):
    value = serializers.FloatField()
    low = serializers.FloatField(help_text="The lower end of the 95% interval.")
    high = serializers.FloatField()
    count = serializers.IntegerField(help_text="Images.")
    groups = serializers.IntegerField()


class ClassScoresSerializer(serializers.Serializer):
    label = serializers.CharField(source="label.key")  # type: ignore[assignment]
    precision = FigureSerializer(allow_null=True)
    recall = FigureSerializer(allow_null=True, help_text="The probability of detection.")
    f1 = FigureSerializer(allow_null=True)
    false_alarm_rate = FigureSerializer(allow_null=True)
    confusion = serializers.ListField(
        child=serializers.IntegerField(), help_text="Its images by the class given, in this order."
    )


class BinSerializer(serializers.Serializer):
    confidence = serializers.FloatField()
    accuracy = FigureSerializer()


class SourceScoresSerializer(serializers.Serializer):
    name = serializers.CharField(allow_null=True)
    accuracy = FigureSerializer()
    macro_f1 = FigureSerializer()


class ModelAnswerSerializer(serializers.Serializer):
    image = serializers.IntegerField(source="image_id")
    label = serializers.CharField(source="label.key")  # type: ignore[assignment]
    predicted = serializers.CharField(source="predicted.key")
    confidence = serializers.FloatField()
    relabelled = serializers.BooleanField(
        help_text="Someone who saw this prediction has changed the verdict. `label` is the old one."
    )


class ModelReportSerializer(serializers.Serializer):
    accuracy = FigureSerializer()
    macro_f1 = FigureSerializer()
    majority = serializers.FloatField(help_text="The accuracy of naming the commonest class.")
    classes = ClassScoresSerializer(many=True)
    calibration_error = serializers.FloatField()
    bins = BinSerializer(many=True)
    sources = SourceScoresSerializer(many=True)
    mistakes = ModelAnswerSerializer(many=True, help_text="The surest ones.")
    provisional = serializers.BooleanField(source="assessment.provisional")
    notes = serializers.ListField(
        child=serializers.CharField(), help_text="Why it is provisional, and what it leaves out."
    )

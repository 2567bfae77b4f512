"""What a person may say about an import. Pages, the API and commands all go through these."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from labeling.errors import RefusedError
from labeling.exchange.gauge.meanings import READINGS, UNITS
from labeling.exchange.gauge.stamps import ORDERS, logger_zone
from labeling.fields import StrictSerializer, id_field, validated
from labeling.ingest.capture_time import FIRST_YEAR, LAST_YEAR
from labeling.ingest.sources import find_zone
from labeling.ingest.thinning import seconds_in
from labeling.models import Import
from labeling.splits.supplied import AUTO, SPLIT_CHOICES

MAX_SIBLINGS = 100
MAX_OFFSET_MINUTES = 7 * 24 * 60
SPLIT_HELP = "`auto` keeps train and test directories as the split, and otherwise draws it."


def _text(help_text: str) -> serializers.CharField:
    return serializers.CharField(
        required=False, allow_blank=True, max_length=1024, help_text=help_text
    )


def _choice(choices: tuple[str, ...], help_text: str) -> serializers.ChoiceField:
    return serializers.ChoiceField(choices, required=False, allow_blank=True, help_text=help_text)


def _offset() -> serializers.FloatField:
    return serializers.FloatField(
        required=False,
        min_value=-MAX_OFFSET_MINUTES,
        max_value=MAX_OFFSET_MINUTES,
        help_text="Minutes to add to the logger's clock.",
    )


@dataclass(frozen=True)
class ImageOptions:
    folder: str = ""
    timezone: str = ""
    every: str = ""
    in_place: bool = False
    split: str = AUTO
    siblings: list[str] = field(default_factory=list)
    # The files and folders that a command was given. No page or API call can set these.
    places: list[str] = field(default_factory=list)

    @property
    def seconds(self) -> int | None:
        return seconds_in(self.every) if self.every else None


class ImageOptionsSerializer(StrictSerializer):
    folder = _text("Instead of a file: a folder on the server, under SKYSITE_FOLDER_ROOTS.")
    timezone = _text("The zone of the camera's clock.")
    every = _text("Keep one frame for each 30s, 10m, 1h or the like.")
    in_place = serializers.BooleanField(required=False, help_text="Don't copy a folder's files.")
    split = serializers.ChoiceField(SPLIT_CHOICES, required=False, help_text=SPLIT_HELP)
    siblings = serializers.ListField(
        child=serializers.CharField(max_length=1024),
        required=False,
        max_length=MAX_SIBLINGS,
        help_text="Other archives being sent, so that train.zip and test.zip make a pair.",
    )

    def validate(self, attrs: Any) -> Any:
        find_zone(attrs.get("timezone") or "UTC")
        seconds_in(attrs.get("every") or "1s")
        return super().validate(attrs)


@dataclass(frozen=True)
class LabelOptions:
    among: int | None = None
    classes: dict[str, str] = field(default_factory=dict)
    path_column: str = ""
    label_column: str = ""
    as_labels: bool = False


class LabelOptionsSerializer(StrictSerializer):
    among = id_field(required=False, help_text="Match only the images of this import.")
    classes = serializers.DictField(
        child=serializers.CharField(allow_blank=True),
        required=False,
        help_text="For each unknown name: a class, itself to add it as one, or empty to leave it "
        "out.",
    )
    path_column = _text("The heading of a table's file names.")
    label_column = _text("The heading of its classes.")
    as_labels = serializers.BooleanField(
        required=False,
        help_text="The table holds a model's predictions, and a person checked them.",
    )


@dataclass(frozen=True)
class GaugeOptions:
    timezone: str = ""
    offset: float = 0
    tip_mm: float | None = None
    column: str = ""
    reading: str = ""
    unit: str = ""
    date_order: str = ""
    limits: dict[str, float] = field(default_factory=dict)


class GaugeOptionsSerializer(StrictSerializer):
    timezone = _text("The logger's zone or offset, if the file names none. Else the source's.")
    offset = _offset()
    tip_mm = serializers.FloatField(required=False, allow_null=True, min_value=0.001, max_value=10)
    column = _text("The heading of the rain column.")
    reading = _choice(READINGS, "What each line's number is.")
    unit = _choice(UNITS, "Its unit.")
    date_order = _choice(ORDERS, "Day, month and year, in the order in which they are written.")
    limits = serializers.DictField(
        child=serializers.FloatField(min_value=0, max_value=1000),
        required=False,
        help_text="The rate in mm/h at which each class starts. Applying saves them for the "
        "project.",
    )

    def validate(self, attrs: Any) -> Any:
        logger_zone(attrs.get("timezone") or "UTC")
        return super().validate(attrs)


class WindowSerializer(serializers.Serializer):
    start = serializers.DateTimeField(required=False, help_text="Without it, the wettest stretch.")
    hours = serializers.IntegerField(default=6, min_value=1, max_value=744)
    offset = _offset()

    def validate_start(self, start: datetime) -> datetime:
        if not FIRST_YEAR <= start.year <= LAST_YEAR:
            raise serializers.ValidationError(_("No log reaches that year."))
        return start


SERIALIZERS: dict[str, type[StrictSerializer]] = {
    Import.Kind.IMAGES: ImageOptionsSerializer,
    Import.Kind.LABELS: LabelOptionsSerializer,
    Import.Kind.GAUGE: GaugeOptionsSerializer,
}


def checked(kind: str, given: Any) -> dict[str, Any]:
    if kind not in SERIALIZERS:
        raise RefusedError(_("An import is of images, labels or a gauge."))
    return dict(validated(SERIALIZERS[kind], given))

"""Checking input with DRF's serializers, for pages and the API alike."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from labeling.errors import RefusedError
from labeling.models import MAX_ID


def id_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=MAX_ID, **options)


def ids_field(most: int) -> serializers.ListField:
    return serializers.ListField(child=id_field(), max_length=most)


def share_field(**options: Any) -> serializers.FloatField:
    return serializers.FloatField(min_value=0, max_value=1, **options)


class StrictSerializer(serializers.Serializer):
    """For input in which ignoring a mistyped field would do harm."""

    def to_internal_value(self, data: Any) -> Any:
        checked = super().to_internal_value(data)
        if unknown := set(data) - {*self.fields, "csrfmiddlewaretoken"}:
            message = _("There is no field “%(name)s”. The fields are: %(names)s.")
            raise RefusedError(message % {"name": min(unknown), "names": ", ".join(self.fields)})
        return checked


@cache
def _shared(serializer: type[serializers.Serializer]) -> serializers.Serializer:
    """Setting up a serializer's fields takes far longer than using them."""
    return serializer()


def validated(serializer: type[serializers.Serializer], data: Any, **options: Any) -> Any:
    try:
        return (serializer(**options) if options else _shared(serializer)).run_validation(data)
    except serializers.ValidationError as error:
        raise RefusedError(" ".join(_sentences(error.detail, ""))) from error


def _sentences(detail: Any, where: str) -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            step = f"[{name}]" if isinstance(name, int) else f".{name}"
            yield from _sentences(inner, where if name == "non_field_errors" else where + step)
    elif isinstance(detail, list):
        for position, inner in enumerate(detail):
            yield from _sentences(
                inner, where if isinstance(inner, str) else f"{where}[{position}]"
            )
    else:
        yield f"{where.lstrip('.')}: {detail}" if where else str(detail)


def field_names(serializer: type[serializers.Serializer]) -> list[str]:
    return list(map(str, _shared(serializer).fields))

"""What the pages' forms share: a field, and showing a refusal where the person will see it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.contrib import messages
from django.forms import BaseForm, FloatField
from django.http import HttpRequest

from labeling.errors import RefusedError
from labeling.ingest.arrivals import Arrival


class PercentField(FloatField):
    """People type a percentage; the rule gets a share from 0 to 1."""

    def __init__(self, *, least: float = 0, most: float = 1, **options: Any) -> None:
        super().__init__(min_value=round(least * 100, 1), max_value=round(most * 100, 1), **options)

    def prepare_value(self, value: Any) -> Any:
        return f"{value * 100:g}" if isinstance(value, int | float) else value

    def clean(self, value: Any) -> float:
        return round(float(super().clean(value)) / 100, 10)


@contextmanager
def refusal_on(form: BaseForm) -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        form.add_error(None, str(error))


@contextmanager
def refusal_as_message(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        messages.error(request, str(error))


def get_uploaded_file(request: HttpRequest, field_name: str) -> Arrival | None:
    """Return the file that a form sent in `field_name`, if any."""
    if not (sent := request.FILES.get(field_name)):
        return None
    get_path = getattr(sent, "temporary_file_path", None)
    return Arrival(str(sent.name), Path(get_path()) if get_path else sent.read())

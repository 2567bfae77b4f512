"""A row for each image, with its history where that is wanted."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from labeling.models import Annotation, Image, OtherPath, Project

CHUNK = 2000
# Each column, and where it comes from.
COLUMNS = {
    "id": "pk",
    "path": "path",
    "source": "source__name",
    "captured_at": "captured_at",
    "width": "width",
    "height": "height",
    "label": "verdict__label__key",
    "basis": "verdict__basis",
    "suggestion": "suggestion__label__key",
    "confidence": "suggestion__confidence",
    "split": "side",
    "group": "group_id",
    "state": "state",
    "sha256": "sha256",
    "unfamiliar": "suggestion__unfamiliar",
}
ANNOTATION_FIELDS = {
    "user": "user__username",
    "author": "author",
    "origin": "origin",
    "kind": "kind",
    "label": "label__key",
    "comment": "comment",
    "shown_label": "shown_label__key",
    "shown_confidence": "shown_confidence",
    "seconds": "seconds",
    "bulk": "bulk",
    "informed": "informed",
    "created_at": "created_at",
    "undone_at": "undo__created_at",
    "withdrawn_at": "withdrawal__created_at",
}
Record = dict[str, Any]


@dataclass(frozen=True)
class Selection:
    project: Project
    images: QuerySet[Image]
    # The filters that chose them, as in the grid's address.
    filters: str = ""
    # Told how many more images have been written, and of each that couldn't be.
    advance: Callable[[int], object] = lambda count: None
    complain: Callable[[str], object] = lambda problem: None
    # Whether a zip's pictures keep their metadata, including any GPS position.
    keep_metadata: bool = False


def _plain(row: tuple[Any, ...]) -> list[Any]:
    return [cell.isoformat() if isinstance(cell, datetime) else cell for cell in row]


def chunks(selection: Selection) -> Iterator[list[list[Any]]]:
    """Short queries by key, so that a slow download holds no transaction open."""
    rows = selection.images.order_by("pk").values_list(*COLUMNS.values())
    last = 0
    while chunk := [_plain(row) for row in rows.filter(pk__gt=last)[:CHUNK]]:
        yield chunk
        last = chunk[-1][0]
        selection.advance(len(chunk))


def records(selection: Selection) -> Iterator[list[Record]]:
    for chunk in chunks(selection):
        ids, paths = [row[0] for row in chunk], defaultdict(list)
        annotations = histories(ids)
        for pk, path in OtherPath.objects.filter(image__in=ids).values_list("image", "path"):
            paths[pk].append(path)
        yield [
            dict(zip(COLUMNS, row, strict=True))
            | {"other_paths": paths[row[0]], "annotations": annotations[row[0]]}
            for row in chunk
        ]


def histories(ids: list[int]) -> dict[int, list[Record]]:
    found = defaultdict(list)
    history = Annotation.objects.filter(image__in=ids).order_by("pk")
    for row in history.values_list("image", *ANNOTATION_FIELDS.values()):
        found[row[0]].append(dict(zip(ANNOTATION_FIELDS, _plain(row[1:]), strict=True)))
    return found

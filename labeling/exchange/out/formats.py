"""The table of export formats, and choosing what to export."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from labeling.browse.filters import FilterSerializer, matching, read_filters
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.exchange.cells import csv_text
from labeling.exchange.out import card, folders, tasks
from labeling.exchange.out.rows import COLUMNS, Selection, chunks, records
from labeling.fields import field_names
from labeling.visibility import Viewer

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

# These order the grid or page through it, and leave no image out.
PAGING = {"sort", "like", "cursor", "limit", "without"}


def select(viewer: Viewer, parameters: Mapping[str, Any]) -> Selection:
    """The whole project, or the images that the grid shows with these filters."""
    project, known = viewer.project, field_names(FilterSerializer)
    if unknown := set(parameters) - set(known):
        message = _("There is no filter “%(name)s”. The filters are: %(names)s.")
        names = ", ".join(name for name in known if name not in PAGING)
        raise RefusedError(message % {"name": min(unknown), "names": names})
    given = {name: text for name, text in parameters.items() if text and name not in PAGING}
    if not given:
        return Selection(project, project.images.all())
    filters = read_filters(given, ClassFinder(project))
    return Selection(project, matching(filters.looking(viewer), filters), urlencode(given))


def _csv(selection: Selection) -> Iterator[bytes]:
    yield csv_text([list(COLUMNS)]).encode()
    yield from (csv_text(chunk).encode() for chunk in chunks(selection))


def _json_lines(selection: Selection) -> Iterator[bytes]:
    for chunk in records(selection):
        yield "".join(json.dumps(record) + "\n" for record in chunk).encode()


@dataclass(frozen=True)
class Format:
    title: StrOrPromise
    media_type: str
    # What follows the project's name in the file's.
    ending: str
    write: Callable[[Selection], Iterator[bytes]]


FORMATS = {
    "csv": Format(
        gettext_lazy("CSV: a row for each image"), "text/csv; charset=utf-8", ".csv", _csv
    ),
    "jsonl": Format(
        gettext_lazy("JSON Lines: the same, with every answer"),
        "application/jsonl; charset=utf-8",
        ".jsonl",
        _json_lines,
    ),
    "folders": Format(
        gettext_lazy("Zip of class folders, for torchvision"),
        "application/zip",
        ".zip",
        folders.write,
    ),
    "label-studio": Format(
        gettext_lazy("Label Studio tasks"), "application/json", "-label-studio.json", tasks.write
    ),
    "card": Format(
        gettext_lazy("Data card: classes, counts and methods"),
        "text/markdown; charset=utf-8",
        "-card.md",
        card.write,
    ),
}

"""Reading a file of labels, whichever tool wrote it."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.exchange import label_studio, own
from labeling.exchange.claims import Claim, Contents
from labeling.exchange.columns import FILE_NAME
from labeling.exchange.tables import read_tables
from labeling.formats import sheets
from labeling.formats.errors import FormatError
from labeling.formats.text import decoded

MAX_BYTES = 500 * 1024**2
JSON = re.compile(r'\s*(\[\s*[{\]]|\{\s*")')
TOOLS_KEYS = {"annotations", "annotator", "data", "basis"}
SPACE = re.compile(r"\s*")


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        message = _("A table or a log may have %(n)s MB at most. Split it.")
        raise RefusedError(message % {"n": MAX_BYTES // 1024**2})
    if not size:
        raise RefusedError(_("The file is empty."))


@contextmanager
def damage_refused() -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise RefusedError(_("The table can't be read: %(cause)s.") % {"cause": error}) from error


def read_labels(
    content: bytes,
    is_class: Callable[[str], object],
    path_column: str = "",
    label_column: str = "",
    expected: str = "",
    as_labels: bool = False,
) -> Contents:
    """`expected` has the letters of the names that it is likely to hold."""
    with damage_refused():
        if sheets.is_workbook(content):
            found = sheets.read_sheets(content)
        elif JSON.match(text := decoded(content, expected=expected)):
            records = list(_records(text))
            if not (table := _as_table(records)):
                return Contents(list(_json_claims(records, is_class)))
            found = {"": table}
        else:
            found = {"": sheets.split(text)}
    return read_tables(found, is_class, path_column, label_column, as_labels)


def _as_table(records: list[Any]) -> sheets.Sheet:
    """Of JSON that is no tool's export: plain records, or one object of files and their classes."""
    if not all(isinstance(each, dict) and not TOOLS_KEYS & each.keys() for each in records):
        return []
    if len(records) == 1 and all(map(FILE_NAME.search, records[0])):
        records = [{"path": path, "label": label} for path, label in records[0].items()]
    keys = list(dict.fromkeys(key for each in records for key in each))
    rows = [["" if each.get(key) is None else str(each[key]) for key in keys] for each in records]
    return [keys, *rows] if rows else []


def _json_claims(records: list[Any], is_class: Callable[[str], object]) -> Iterator[Claim]:
    entry, task = _("Entry %(n)s"), _("Task %(n)s")
    for number, record in enumerate(records, 1):
        where = entry % {"n": number}
        try:
            if "path" in record and "annotator" not in record:
                yield from own.record_claims(where, record | {"path": record["path"] + ""})
                continue
            read = label_studio.task_claims if "data" in record else label_studio.flat_claims
            yield from read(task % {"n": record.get("id", number)}, record, is_class)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            message = _("%(where)s isn't as Skysite or Label Studio would export it (%(cause)r).")
            raise RefusedError(message % {"where": where, "cause": error}) from error


def _records(text: str) -> Iterator[Any]:
    """The items of one list, or of JSON Lines."""
    decoder, position = json.JSONDecoder(), 0
    try:
        while (position := SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            value, position = decoder.raw_decode(text, position)
            yield from value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        raise RefusedError(_("The JSON can't be read: %(cause)s.") % {"cause": error}) from error

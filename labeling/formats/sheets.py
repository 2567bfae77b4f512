"""The cells of a table, whether it was saved as text or as a workbook."""

import csv
import io
import re
from collections import Counter, deque
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from labeling.formats.errors import DamagedError
from labeling.formats.isolation import isolated
from labeling.formats.text import decoded

Sheet = list[list[str]]
# Where two fit as well, the first is taken: a comma may be a decimal one.
SEPARATORS = "\t;|,"
SAMPLE_LINES = 200
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Excel's way of naming the separator in the first line.
_STATED = re.compile(r'"?sep=(.)"?\n')
_LISTED = re.compile(r"\.[A-Za-z]{3,4} +\S+ *$", re.MULTILINE)
_CLOCK_SUFFIX = re.compile(r"(?<=:\d\d) (?=[ap]m?\b)", re.IGNORECASE)


def is_workbook(content: bytes) -> bool:
    return content.startswith(WORKBOOKS)


def read_sheets(content: bytes, expected: str = "") -> dict[str, Sheet]:
    """By name. A text file is one sheet, whose name is empty."""
    return (
        isolated(_workbook, content)
        if is_workbook(content)
        else {"": split(decoded(content, expected=expected))}
    )


def split(text: str) -> Sheet:
    text = re.sub(r"\r+\n|\r+", "\n", text.replace("\0", ""))
    try:
        if stated := _STATED.match(text):
            return _rows(text[stated.end() - 1 :], stated[1])
        fits = {each: _fit(_rows(text, each, SAMPLE_LINES)) for each in SEPARATORS}
        best = max(fits, key=fits.__getitem__)
        lines = text.split("\n")
        spaced = [_CLOCK_SUFFIX.sub("", line).split() for line in lines[:SAMPLE_LINES]]
        if 2 * fits[best] < _fit(spaced):
            # In a list of files and classes, a name may have spaces of its own.
            cuts = (
                1
                if min(len(row) for row in spaced if len(row) > 1) == 2 and _LISTED.search(text)
                else -1
            )
            return [_CLOCK_SUFFIX.sub("", line).rsplit(None, cuts) for line in lines]
        return _rows(text, best)
    except csv.Error as error:
        raise DamagedError(str(error)) from error


def _rows(text: str, separator: str, most: int | None = None) -> Sheet:
    """A row for each line, so that its place in the sheet is its line's number."""
    reader, rows = csv.reader(io.StringIO(text), delimiter=separator), Sheet()
    for cells in islice(reader, most):
        rows += [cells, *([] for _ in range(reader.line_num - len(rows) - 1))]
    spanning = next((n for n, row in enumerate(rows, 1) if "\n" in "".join(row)), 0)
    if most is None and spanning:
        try:
            deque(csv.reader(io.StringIO(text), delimiter=separator, strict=True), maxlen=0)
        except csv.Error as error:
            raise DamagedError(f"a quote from line {spanning} on isn't closed") from error
    return rows


def _fit(rows: Sheet) -> float:
    """Mostly how many rows were split at all, and then how many into the same number of cells."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return widths.total() + max(widths.values(), default=0)


def _workbook(content: bytes) -> dict[str, Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        shown = (each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible)
        return {each.name: _cells(book.get_sheet_by_name(each.name)) for each in shown}
    except CalamineError as error:
        raise DamagedError(str(error)) from error


def _cells(sheet: Any) -> Sheet:
    """A cell that is merged over several rows holds for each of them."""
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _text(cell: object) -> str:
    if isinstance(cell, datetime):
        # A workbook keeps times as fractions of a day, which are a little off.
        return str((cell + timedelta(milliseconds=500)).replace(microsecond=0))
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

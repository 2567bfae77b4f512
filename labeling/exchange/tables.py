"""Reading a table of file names and classes."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from django.utils.translation import gettext as _

from labeling.errors import RefusedError, UndecidedError
from labeling.exchange import label_studio, own
from labeling.exchange.cells import unguard
from labeling.exchange.claims import Claim, Contents, name_of
from labeling.exchange.columns import (
    HEADER_WITHIN,
    OPINION,
    PATH_HEADINGS,
    Columns,
    find_columns,
    plain,
)
from labeling.formats.sheets import Sheet


def read_tables(
    sheets: dict[str, Sheet],
    is_class: Callable[[str], object],
    path_column: str = "",
    label_column: str = "",
    as_labels: bool = False,
) -> Contents:
    """Of a workbook, each sheet that plainly is such a table, or else the first that may be."""
    contents, found, doubts = Contents(), [], []
    for title, whole in sheets.items():
        for sheet in _blocks(_from_one_hot(whole, is_class)):
            try:
                if columns := find_columns(sheet, is_class, path_column, label_column):
                    found.append((f"{title}: " if len(sheets) > 1 else "", sheet, columns))
            except UndecidedError as error:
                doubts.append(error)
    sure = [each for each in found if each[2].sure]
    if doubts and not sure:
        raise doubts[0]
    for title, sheet, columns in sure or found[:1]:
        if not as_labels:
            _refuse_predictions(columns)
        if not contents.columns:
            contents.columns = columns.headings
            contents.path_column, contents.label_column = (
                columns.headings[n] for n in (columns.path, columns.label)
            )
        contents.claims += _claims(sheet, columns, title)
    if not contents.columns:
        message = _(
            "No table was found with a column of file names and one of classes. "
            "Give it a header that names them “path” and “label”."
        )
        raise RefusedError(message)
    return contents


def _refuse_predictions(columns: Columns) -> None:
    """Raise UndecidedError if the column of classes is a model's output."""
    headings = [plain(each) for each in columns.headings]
    heading, is_export = (
        headings[columns.label],
        own.is_table(headings) or label_studio.is_table(headings),
    )
    has_predict_columns = heading == "label" and "confidence" in headings and not is_export
    if has_predict_columns or OPINION.search(heading):
        message = _(
            "The column “%(name)s” looks like a model's predictions, and models would be trained "
            "and scored on them. Import it as labels only if a person has checked every row."
        )
        raise UndecidedError(message % {"name": columns.headings[columns.label]}, "as_labels")


def _blocks(sheet: Sheet) -> list[Sheet]:
    """A long list may go on beside itself, under the same headings."""
    for row in sheet[:HEADER_WITHIN]:
        starts = [n for n, cell in enumerate(row) if cell and cell == row[0]]
        if len(starts) > 1 and starts[1] > 1 and any(plain(cell) in PATH_HEADINGS for cell in row):
            return [[each[start : start + starts[1]] for each in sheet] for start in starts]
    return [sheet]


def _from_one_hot(sheet: Sheet, is_class: Callable[[str], object]) -> Sheet:
    """A table may have a column for each class, with a 1 or an x in the one that holds."""
    places = [n for n, cell in enumerate(sheet[0]) if is_class(cell)] if sheet else []
    marks = {cell.strip().lower() for row in sheet[1:] for n in places for cell in row[n : n + 1]}
    if len(places) < 2 or not marks & {"1", "x"} or not marks <= {"", "0", "1", "x"}:
        return sheet

    def label(row: list[str]) -> str:
        return " + ".join(sheet[0][n] for n in places if "".join(row[n : n + 1]).strip("0 "))

    rest = ([cell for n, cell in enumerate(row) if n not in places] for row in sheet)
    return [
        [each, *cells] for each, cells in zip(["label", *map(label, sheet[1:])], rest, strict=True)
    ]


def _claims(sheet: Sheet, columns: Columns, title: str) -> Iterator[Claim]:
    headings, line = [plain(each) for each in columns.headings], _("Line %(line)s")
    ours = own.is_table(headings) and headings[columns.label] == "label"
    theirs = label_studio.is_table(headings)
    headed = max(
        (n + 1 for n, each in enumerate(columns.headings) if each != f"#{n + 1}"), default=0
    )
    for number, row in enumerate(sheet[columns.start :], columns.start + 1):
        if "'" in "".join(row):
            row = list(map(unguard, row))
        # A doubled separator moves the class out from under its heading.
        if headed == columns.label + 1 and len(row) > headed and not row[columns.label].strip():
            moved = [cell for cell in row[headed:] if cell.strip()]
            stray = len(sheet[columns.start - 1]) < len(row) and len(moved) == 1
            row = [*row[: columns.label], *moved] if stray else row
        row = row + [""] * (len(headings) - len(row))
        path, label = row[columns.path], row[columns.label].strip()
        if path.strip() == columns.headings[columns.path]:
            continue
        if path and columns.folder is not None and row[columns.folder].strip() and "/" not in path:
            path = f"{row[columns.folder].strip()}/{path}"
        where, cells = title + line % {"line": number}, dict(zip(headings, row, strict=False))
        name = name_of(path, cells.get("sha256"), cells.get("source"), cells.get("capturedat"))
        if ours:
            yield from own.verdict(where, name, label, cells["basis"], cells.get("state", ""))
        elif theirs and label:
            yield label_studio.flat_claim(where, path, label, cells["annotator"])
        elif label:
            claim = Claim(where, name, label)
            yield claim if path.strip() else replace(claim, problem=_("It names no file."))

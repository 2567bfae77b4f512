"""Reading a table that gives each file's side of the split."""

from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.exchange.cells import unguard
from labeling.exchange.columns import Columns, find_columns
from labeling.exchange.label_files import check_size, damage_refused
from labeling.formats import sheets
from labeling.ingest.arrivals import Arrival
from labeling.splits.supplied import SIDES_BY_NAME, SplitTable

SPLIT_HEADING = "split"


def read_split_table(file: Arrival) -> SplitTable:
    """Return the side of each file that a CSV file or workbook lists. Blank sides are left out."""
    check_size(file.size)
    with file.open() as opened, damage_refused():
        found = sheets.read_sheets(opened.read())
    table: SplitTable = {}
    for sheet in found.values():
        if columns := find_columns(sheet, _get_side, label_column=SPLIT_HEADING):
            _add_rows(table, sheet, columns)
    if not table:
        message = _("%(name)s has no rows under the headings “path” and “split”.")
        raise RefusedError(message % {"name": file.path})
    return table


def _get_side(value: str) -> str | None:
    return SIDES_BY_NAME.get(value.strip().lower())


def _add_rows(table: SplitTable, sheet: sheets.Sheet, columns: Columns) -> None:
    for line_number, row in enumerate(sheet[columns.start :], columns.start + 1):
        cells = dict(enumerate(unguard(cell).strip() for cell in row))
        path, value = cells.get(columns.path, ""), cells.get(columns.label, "")
        if not (path and value) or path == columns.headings[columns.path]:
            continue
        if columns.folder is not None and cells.get(columns.folder) and "/" not in path:
            path = f"{cells[columns.folder]}/{path}"
        facts = {"line": line_number, "value": value, "name": path}
        if (side := _get_side(value)) is None:
            message = _(
                "Line %(line)s of the split table says “%(value)s”. Write train, val or test."
            )
            raise RefusedError(message % facts)
        if table.setdefault(path, side) != side:
            raise RefusedError(_("The split table puts “%(name)s” on both sides.") % facts)

"""Finding the times in a logger's table: TOA5, HOBO, Davis or a plain one."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from labeling.exchange.columns import plain
from labeling.exchange.gauge.stamps import CLOCK, Stamp, read_stamp, stated_zone
from labeling.formats.sheets import Sheet

DATA_WITHIN = 100
CHINESE = "降雨水量时间日期"
DATE_PARTS = (
    ("year", "年"),
    ("month", "月"),
    ("day", "日"),
    ("hour", "时"),
    ("minute", "min", "分"),
)
UNIT_IN_CELL = re.compile(r"\s*(mm|cm|in|\")(/hr?)?\s*$", re.IGNORECASE)
# The columns that hold a row's time, and how to read it.
Timing = tuple[list[int], Callable[[list[str]], Stamp | None]]


@dataclass(frozen=True)
class Table:
    headings: list[str]
    timing: list[int]
    stamps: list[Stamp]
    rows: Sheet
    # The lines above the headings.
    preamble: list[str]
    # Lines that have numbers, but no time that can be read.
    unread: int

    def cells(self, column: int) -> list[str]:
        return [row[column] if column < len(row) else "" for row in self.rows]

    def values(self, column: int) -> list[float]:
        return list(map(_number, self.cells(column)))

    def unit_in_cells(self, column: int) -> str:
        found = map(UNIT_IN_CELL.search, dict.fromkeys(self.cells(column)))
        return next((each[0] for each in found if each), "")


def _number(cell: str) -> float:
    """NaN for an empty cell, and for the words that loggers put for none."""
    try:
        value = float(UNIT_IN_CELL.sub("", cell).replace(",", "."))
    except ValueError:
        return math.nan
    return value if 0 <= value < 1e12 else math.nan


def joined_table(sheets: Iterable[Sheet]) -> Table | None:
    """A workbook may have a sheet for each day."""
    whole = None
    for table in filter(None, map(_find_table, sheets)):
        if whole is None:
            whole = table
        elif table.headings == whole.headings:
            rows, stamps = whole.rows + table.rows, whole.stamps + table.stamps
            whole = replace(whole, rows=rows, stamps=stamps, unread=whole.unread + table.unread)
        else:
            whole = replace(whole, unread=whole.unread + len(table.rows))
    return whole


def _find_table(sheet: Sheet) -> Table | None:
    sheet = [row for row in sheet if "".join(row).strip() and row[0] != "TOA5"]
    for start, row in enumerate(sheet[:DATA_WITHIN]):
        headings = _headings(sheet[:start], len(row))
        timing = _timing(row, headings)
        # A line such as "Exported, 2024-01-15" above the header isn't followed by its like.
        if timing and all(map(timing[1], sheet[start : start + 2])):
            break
    else:
        return None
    (columns, read), data = timing, sheet[start:]
    if len(columns) == 2 and len(headings) == len(row) - 1:
        headings.insert(columns[0], "")
    stamps = list(map(read, data))
    rows = [row for row, stamp in zip(data, stamps, strict=True) if stamp]
    others = (row for row, stamp in zip(data, stamps, strict=True) if not stamp)
    return Table(
        headings=[each or f"#{n + 1}" for n, each in enumerate(headings)],
        timing=columns,
        stamps=list(filter(None, stamps)),
        rows=rows,
        preamble=[
            " ".join(each) for each in sheet[:start] if len(each) != len(headings) or not all(each)
        ],
        unread=sum(any(not math.isnan(_number(cell)) for cell in row) for row in others),
    )


def _timing(row: list[str], headings: list[str]) -> Timing | None:
    names = [*map(plain, headings), *[""] * len(row)]

    def cell(cells: list[str], column: int) -> str:
        return cells[column].strip() if column < len(cells) else ""

    parts = [next((names.index(n) for n in each if n in names), -1) for each in DATE_PARTS]
    if min(parts) >= 0:
        return parts, lambda cells: read_stamp(
            "{}-{}-{} {}:{:0>2}".format(*(cell(cells, n) for n in parts))
        )

    def worth(column: int) -> tuple[bool, bool, bool]:
        """A serial number can look like seconds since 1970."""
        text = cell(row, column)
        return (
            not text.isdigit(),
            ":" in text,
            bool(stated_zone("".join(headings[column : column + 1]))),
        )

    if (
        day := max((n for n in range(len(row)) if read_stamp(row[n])), key=worth, default=None)
    ) is None:
        return None
    # A workbook gives a date its midnight.
    if not re.fullmatch(r"[^:]*( 00:00:00)?", cell(row, day)):
        return [day], lambda cells: read_stamp(cell(cells, day))
    clocks = [
        n
        for n in sorted(range(len(row)), key=lambda n: abs(n - day - 0.9))
        if CLOCK.fullmatch(cell(row, n))
    ]
    clocks += [
        n
        for n in range(len(row))
        if names[n] in ("time", "hhmm", "hrmin") and n != day and cell(row, n).isdigit()
    ]
    if not clocks:
        return [day], lambda cells: read_stamp(cell(cells, day))

    def read(cells: list[str]) -> Stamp | None:
        clock = cell(cells, clocks[0])
        clock = f"{clock[:-2]:0>2}:{clock[-2:]:0>2}" if clock.isdigit() else clock
        return (
            read_stamp(f"{cell(cells, day).removesuffix(' 00:00:00')} {clock}") if clock else None
        )

    return [day, clocks[0]], read


def _headings(above: Sheet, width: int) -> list[str]:
    """A heading may be spread over several lines, with its unit in one of them."""
    lines = [row for row in above if sum(bool(cell.strip()) for cell in row) > (width > 1)]
    lines = [row for row in lines if len(row) == len(lines[-1])]
    return [" ".join(" ".join(cells).split()) for cells in zip(*lines, strict=True)] or [""] * width

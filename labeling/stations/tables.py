"""A table of figures, which a page shows and the API gives as JSON or CSV."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal

import numpy as np

from labeling.exchange.cells import csv_text

DECIMALS = {"hours": 2, "share": 4, "amount": 2}


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    kind: Literal["text", "count", "hours", "share", "amount"]
    values: Sequence[Any]


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[Column]
    note: str = ""

    @property
    def rows(self) -> list[list[Any]]:
        cells = ([_plain(value, each.kind) for value in each.values] for each in self.columns)
        return list(map(list, zip(*cells, strict=True)))

    def where(self, wanted: Iterable[object]) -> Table:
        places = [n for n, keep in enumerate(wanted) if keep]
        columns = [
            Column(e.key, e.title, e.kind, [e.values[n] for n in places]) for e in self.columns
        ]
        return Table(self.title, columns, self.note)

    def as_records(self) -> list[dict[str, Any]]:
        keys = [each.key for each in self.columns]
        return [dict(zip(keys, row, strict=True)) for row in self.rows]

    def as_csv(self) -> str:
        return csv_text([[each.key for each in self.columns], *self.rows])


def counts(key: str, title: str, values: Any) -> Column:
    return Column(key, title, "count", list(map(int, values)))


def hours(key: str, title: str, minutes: Any) -> Column:
    return Column(key, title, "hours", (np.asarray(minutes) / 60).tolist())


def shares(key: str, title: str, parts: Any, wholes: Any) -> Column:
    """A share of nothing is empty."""
    pairs = zip(parts, wholes, strict=True)
    return Column(
        key, title, "share", [float(part / whole) if whole else None for part, whole in pairs]
    )


def _plain(value: Any, kind: str) -> Any:
    if isinstance(value, date | datetime):
        return value.isoformat()
    return round(value, DECIMALS[kind]) if value is not None and kind in DECIMALS else value

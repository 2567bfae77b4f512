"""The result of an evaluation, and the formats in which it is given."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from django.template.loader import render_to_string

from inference.models import ModelVersion
from labeling.classes import ClassFinder
from labeling.exchange.cells import csv_text
from labeling.sanitizing import sanitize_xml
from training.judging.assessment import Assessment
from training.judging.sheets import Sheet

CELL_SIZE, MARGIN = 48, 40
# Widths of a character in the SVG's 12 px font.
ASCII_WIDTH, CJK_WIDTH = 7.5, 13


@dataclass(frozen=True)
class EvaluationResult:
    """Its field names are the keys of the public JSON."""

    count: int
    accuracy: float
    accuracy_interval: list[float]
    macro_f1: float
    classes: list[str]
    # A row for each labelled class, and a column for each predicted one.
    confusion_matrix: list[list[int]]
    provisional: bool
    macro_f1_interval: list[float]
    groups: int
    model: str
    notes: list[str] = field(default_factory=list)

    @classmethod
    def from_sheet(
        cls,
        version: ModelVersion,
        sheet: Sheet,
        assessment: Assessment,
        finder: ClassFinder,
        notes: Sequence[str] = (),
    ) -> Self:
        accuracy, macro_f1 = sheet.accuracy, sheet.macro_f1
        return cls(
            count=len(sheet),
            accuracy=accuracy.value,
            accuracy_interval=[accuracy.low, accuracy.high],
            macro_f1=macro_f1.value,
            classes=[each.key for each in finder.in_use()],
            confusion_matrix=sheet.count_confusions(),
            provisional=assessment.provisional,
            macro_f1_interval=[macro_f1.low, macro_f1.high],
            groups=accuracy.groups,
            model=version.address,
            notes=[*assessment.list_notes(finder), *notes],
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def format_json(result: EvaluationResult, finder: ClassFinder) -> str:
    """Return the result with one key on each line."""
    pairs = result.to_json().items()
    lines = (f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in pairs)
    return "{\n" + ",\n".join(lines) + "\n}\n"


def format_csv(result: EvaluationResult, finder: ClassFinder) -> str:
    """Return the confusion matrix, with a row for each label and a column for each prediction."""
    rows = zip(result.classes, result.confusion_matrix, strict=True)
    return csv_text([("label", *result.classes), *((key, *counts) for key, counts in rows)])


def format_svg(result: EvaluationResult, finder: ClassFinder) -> str:
    """Return the confusion matrix as a picture. A cell's shade is its share of its row."""
    titles = [finder.find(key).title for key in result.classes]
    widths = [sum(ASCII_WIDTH if c.isascii() else CJK_WIDTH for c in each) for each in titles]
    start = MARGIN + round(max(widths))
    end = start + CELL_SIZE * len(titles)
    positions = range(start, end, CELL_SIZE)
    cells = [
        {"x": x, "y": y, "count": count, "share": count / max(sum(row), 1)}
        for y, row in zip(positions, result.confusion_matrix, strict=True)
        for x, count in zip(positions, row, strict=True)
    ]
    context = {
        "result": result,
        "cells": cells,
        "labels": list(zip(titles, positions, strict=True)),
        "cell_size": CELL_SIZE,
        "start": start,
        "centre": (start + end) // 2,
        "end": end,
        "width": max(end + MARGIN, 440),
        "height": end + MARGIN,
    }
    return sanitize_xml(render_to_string("training/confusion_matrix_svg.html", context).lstrip())


class ResultFormat(NamedTuple):
    media_type: str
    render: Callable[[EvaluationResult, ClassFinder], str]


RESULT_FORMATS = {
    "json": ResultFormat("application/json", format_json),
    "csv": ResultFormat("text/csv; charset=utf-8", format_csv),
    "svg": ResultFormat("image/svg+xml", format_svg),
}

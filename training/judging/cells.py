"""Opening a cell of a model's confusion matrix, a page at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rest_framework import serializers

from inference.models import ModelVersion
from labeling.exposures import record_exposures
from labeling.fields import validated
from labeling.models import LabelClass
from labeling.visibility import Viewer
from training.judging.bench import Bench
from training.judging.reports import Answer, answers

PAGE = 60


class Query(serializers.Serializer):
    label = serializers.CharField(required=False, help_text="The verdict's class.")  # type: ignore[assignment]
    predicted = serializers.CharField(required=False, help_text="The model's class.")
    held_out = serializers.BooleanField(default=False)
    page = serializers.IntegerField(min_value=1, default=1, help_text=f"Of {PAGE} images.")


@dataclass(frozen=True)
class Cell:
    label: LabelClass | None
    predicted: LabelClass | None
    count: int
    answers: list[Answer]
    next_page: int | None


def open_cell(viewer: Viewer, version: ModelVersion, parameters: Mapping[str, Any]) -> Cell:
    """With neither class given, it holds every mistake. The surest come first."""
    asked, bench = validated(Query, parameters), Bench(version.project)
    label, predicted = (
        bench.finder.final(bench.finder.find(asked[name])) if name in asked else None
        for name in ("label", "predicted")
    )
    tests = bench.get_scoring_set(version, held_out=asked["held_out"])
    found = [
        each
        for each in answers(bench.sheet(version, tests), bench.classes, set(tests.relabelled_ids))
        if label in (None, each.label) and predicted in (None, each.predicted)
        if label or predicted or each.label != each.predicted
    ]
    end = asked["page"] * PAGE
    next_page = asked["page"] + 1 if end < len(found) else None
    shown = found[end - PAGE : end]
    record_exposures(viewer.project, viewer.user, [each.image_id for each in shown])
    return Cell(label, predicted, len(found), shown, next_page)

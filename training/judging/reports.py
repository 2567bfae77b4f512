"""Everything that a model's answers on labelled images say about it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from labeling.classes import ClassFinder
from labeling.models import LabelClass
from training.judging import scores
from training.judging.assessment import Assessment
from training.judging.scores import Score
from training.judging.sheets import Sheet

BINS = 10
WORST = 12


@dataclass(frozen=True)
class ClassScores:
    label: LabelClass
    # Each is None where there is nothing to count it on.
    precision: Score | None
    # Which is also the probability of detection.
    recall: Score | None
    f1: Score | None
    # Of the images of other classes, the share that is given this one.
    false_alarm_rate: Score | None
    # How many of its images were given each class.
    confusion: list[int]


@dataclass(frozen=True)
class Bin:
    confidence: float
    accuracy: Score


@dataclass(frozen=True)
class SourceScores:
    name: str | None
    accuracy: Score
    macro_f1: Score


@dataclass(frozen=True)
class Answer:
    image_id: int
    label: LabelClass
    predicted: LabelClass
    confidence: float
    # The verdict has been changed since, by someone who had seen the prediction.
    relabelled: bool


@dataclass(frozen=True)
class Report:
    accuracy: Score
    macro_f1: Score
    # What always naming the commonest class would score.
    majority: float
    classes: list[ClassScores]
    calibration_error: float
    bins: list[Bin]
    sources: list[SourceScores]
    mistakes: list[Answer]
    assessment: Assessment
    notes: list[str]


def report(
    sheet: Sheet,
    assessment: Assessment,
    finder: ClassFinder,
    sources: dict[int, str],
    relabelled_ids: Collection[int],
) -> Report:
    bins, classes, matrix = reliability(sheet), finder.in_use(), sheet.count_confusions()
    return Report(
        sheet.accuracy,
        sheet.macro_f1,
        float(np.bincount(sheet.truth).max() / len(sheet)),
        [
            _class_scores(sheet, column, label, matrix[column])
            for column, label in enumerate(classes)
        ],
        calibration_error(bins),
        bins,
        [
            SourceScores(sources.get(pk), own.accuracy, own.macro_f1)
            for pk in np.unique(sheet.sources).tolist()
            for own in [sheet[sheet.sources == pk]]
        ],
        answers(sheet[sheet.guesses != sheet.truth], classes, relabelled_ids)[:WORST],
        assessment,
        assessment.list_notes(finder),
    )


def share_among(sheet: Sheet, hits: NDArray[np.bool_], rows: NDArray[np.bool_]) -> Score | None:
    return scores.share(hits[rows], sheet.groups[rows]) if rows.any() else None


def _class_scores(
    sheet: Sheet, column: int, label: LabelClass, confusion: list[int]
) -> ClassScores:
    truly, called = sheet.truth == column, sheet.guesses == column
    return ClassScores(
        label,
        scores.compute_precision(truly, called, sheet.groups) if called.any() else None,
        share_among(sheet, called, truly),
        scores.f1(truly, called, sheet.groups) if (truly | called).any() else None,
        share_among(sheet, called, ~truly),
        confusion,
    )


def reliability(sheet: Sheet) -> list[Bin]:
    """How often the model is right, by how sure it says it is."""
    confidence = sheet.confidences
    numbers = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return [
        Bin(float(confidence[numbers == each].mean()), sheet[numbers == each].accuracy)
        for each in np.unique(numbers)
    ]


def calibration_error(bins: list[Bin]) -> float:
    """The expected calibration error: the mean gap between confidence and accuracy."""
    gaps = [abs(each.confidence - each.accuracy.value) for each in bins]
    return float(np.average(gaps, weights=[each.accuracy.count for each in bins]))


def answers(
    sheet: Sheet, classes: list[LabelClass], relabelled_ids: Collection[int]
) -> list[Answer]:
    """The surest first, which among mistakes is the worst."""
    sheet = sheet[np.argsort(-sheet.confidences, kind="stable")]
    columns = (sheet.image_ids, sheet.truth, sheet.guesses, sheet.confidences)
    return [
        Answer(pk, classes[truth], classes[guess], confidence, pk in relabelled_ids)
        for pk, truth, guess, confidence in zip(*(each.tolist() for each in columns), strict=True)
    ]

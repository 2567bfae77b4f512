"""Keeping what each model makes of the test images, and laying it beside today's labels."""

from dataclasses import asdict
from typing import Any

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from inference.head import Floats
from inference.models import LIVE, ModelVersion
from labeling.classes import ClassFinder
from training.examples import Examples
from training.judging import scores
from training.judging.assessment import assess_sheet
from training.judging.sheets import Sheet, build_sheet
from training.models import Scorecard
from training.scoring_sets import ScoringSet

IDS, CHANCES = "<i8", "<f4"


def card_of(version: ModelVersion) -> Scorecard:
    """Not saved, where there is none yet."""
    card = Scorecard.objects.filter(version=version).first() or Scorecard()
    # Or it would be fetched again, with all the labels that it learnt from.
    card.version = version
    return card


def live_cards(version: ModelVersion) -> QuerySet[Scorecard]:
    """Of the live versions that share this one's project and backbone."""
    return Scorecard.objects.filter(
        version__project=version.project, version__recipe=LIVE, version__backbone=version.backbone
    )


def contents(card: Scorecard) -> tuple[NDArray[Any], Floats]:
    chances = np.frombuffer(card.chances, CHANCES).reshape(-1, len(card.version.classes))
    return np.frombuffer(card.image_ids, IDS), chances


def fill(card: Scorecard, image_ids: scores.Values, chances: Floats) -> None:
    card.image_ids = np.asarray(image_ids, IDS).tobytes()
    card.chances = chances.astype(CHANCES).tobytes()
    card.save(update_fields=None if card._state.adding else ["image_ids", "chances"])


def sheet_of(card: Scorecard, examples: Examples, finder: ClassFinder) -> Sheet:
    return build_sheet(card.version.classes, *contents(card), examples, finder)


def note_accuracy(card: Scorecard, tests: ScoringSet) -> scores.Score | None:
    """Keep the accuracy on the version, where the project page finds it at no cost."""
    project = card.version.project
    finder, score, stored = ClassFinder(project), None, None
    if sheet := sheet_of(card, tests, finder):
        score = sheet.accuracy
        assessment = assess_sheet(project, sheet, tests, finder)
        stored = asdict(score) | {"assessment": assessment.to_json()}
    ModelVersion.objects.filter(pk=card.version_id).update(score=stored)
    return score

"""Evaluating a model on the project's own labelled images."""

from collections.abc import Callable
from itertools import batched

import numpy as np
from django.utils.translation import gettext as _

from inference import recall, vectors
from inference.classifier import CHUNK
from inference.models import ModelVersion, Outfit
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.models import Source
from training.evaluation.results import EvaluationResult
from training.examples import examples_of, space_of, training_verdicts
from training.judging import scorecards
from training.judging.assessment import assess_sheet
from training.judging.bench import Bench, held_out_of
from training.judging.examiner import find_trained_images, predict_images
from training.judging.sheets import Sheet, build_sheet
from training.ridge import Fit
from training.scoring_sets import ScoringSet, load_held_out_set, load_test_set

# It is told how many images have just been classified.
type Progress = Callable[[int], object]


def summarise_scorecard(version: ModelVersion, *, held_out: bool = False) -> EvaluationResult:
    """Return the result from the answers that workers have stored. It runs no model."""
    bench = Bench(version.project)
    tests = bench.get_scoring_set(version, held_out=held_out)
    return _summarise(version, bench.sheet(version, tests), tests, is_test_side=not held_out)


def evaluate_test_images(version: ModelVersion, advance: Progress) -> EvaluationResult:
    """Score every test label, classifying the images that no worker has answered yet."""
    tests = load_test_set(version.project)
    return _summarise(version, _complete_sheet(version, tests, advance), tests, is_test_side=True)


def evaluate_held_out(version: ModelVersion, source: Source, advance: Progress) -> EvaluationResult:
    """Score a model that learnt nothing from `source` on that source's blind labels.

    For the live model, that is a temporary fit on the other sources' training labels.
    """
    check_can_hold_out(version, source)
    project = version.project
    if not version.is_live:
        tests = load_held_out_set(project, source)
        return _summarise(version, _complete_sheet(version, tests, advance), tests)
    backbone = version.backbone
    others = training_verdicts(project).exclude(image__source=source)
    examples = examples_of(others.filter(vectors.embedded("image", backbone)))
    if len(set(examples.labels)) < 2:
        message = _("Without “%(name)s”, the training labels have fewer than two classes.")
        raise RefusedError(message % {"name": source.name})
    matrix = vectors.as_needed(examples.image_ids, backbone)
    space = space_of(project, backbone, without=source)
    head = Fit(matrix, examples.labels, examples.groups, space, backbone).head
    tests = load_held_out_set(project, source, backbone)
    chances = recall.probabilities(head, tests.image_ids)
    sheet = build_sheet(head.classes, tests.image_ids, chances, tests, ClassFinder(project))
    return _summarise(version, sheet, tests)


def check_can_hold_out(version: ModelVersion, source: Source) -> None:
    if not version.is_live and held_out_of(version) != source:
        message = _("Model %(number)s wasn't trained with “%(name)s” held out. Train one that is.")
        raise RefusedError(message % {"number": version.number, "name": source.name})


def _complete_sheet(version: ModelVersion, tests: ScoringSet, advance: Progress) -> Sheet:
    project, card = version.project, scorecards.card_of(version)
    ids, chances = scorecards.contents(card)
    if not version.is_live and card.framing != Outfit.of(project).framing:
        ids, chances = ids[:0], chances[:0]
    missing = set(tests.image_ids) - set(ids.tolist()) - find_trained_images(version)
    all_ids, all_chances = ids.tolist(), [chances]
    for chunk in batched(sorted(missing), 4 * CHUNK):
        new_ids, new_chances = predict_images(version, list(project.images.filter(pk__in=chunk)))
        all_ids += new_ids
        all_chances.append(new_chances)
        advance(len(chunk))
    finder = ClassFinder(project)
    return build_sheet(version.classes, all_ids, np.concatenate(all_chances), tests, finder)


def _summarise(
    version: ModelVersion, sheet: Sheet, tests: ScoringSet, *, is_test_side: bool = False
) -> EvaluationResult:
    if not sheet:
        raise RefusedError(
            _("There are no blind labels to score the model on. Images that it learnt don't count.")
        )
    finder = ClassFinder(version.project)
    assessment = assess_sheet(version.project, sheet, tests, finder, is_test_side=is_test_side)
    return EvaluationResult.from_sheet(version, sheet, assessment, finder)

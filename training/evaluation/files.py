"""Evaluating a model on labelled files that aren't added to the project."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import batched

import numpy as np
from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from inference import vectors
from inference.models import ModelVersion
from inference.opinions import Opinion
from inference.packages import HASH_DIGITS
from inference.predict import predict
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.exchange.matching import Known
from labeling.exposures import record_hash_exposures
from labeling.imports.labels import find_file_labels
from labeling.imports.options import LabelOptions
from labeling.ingest.arrivals import Arrival, Outcome, Status
from labeling.ingest.capture_time import Clock
from labeling.ingest.likeness import perceptual_hash
from labeling.ingest.reading import Reading
from labeling.ingest.sources import clock_of
from labeling.models import Side, Source
from labeling.splits.days import TrainingDays, get_day
from labeling.splits.near_duplicates import NearDuplicateIndex, load_index
from labeling.splits.preview import ImportPreview
from training.evaluation.results import EvaluationResult
from training.judging.assessment import assess_sheet
from training.judging.sheets import build_sheet
from training.scoring_sets import LabelledImage, build_scoring_set


@dataclass(frozen=True)
class _Picture:
    path: str
    root_name: str
    sha256: str
    perceptual_hash: int
    captured_at: datetime | None


def evaluate_files(
    version: ModelVersion,
    arrivals: Sequence[Arrival],
    *,
    table: Arrival | None,
    options: LabelOptions,
    source_name: str,
    report: Callable[[Outcome | None], object],
    user: User | None = None,
) -> EvaluationResult:
    """Score the model on `arrivals`, labelled by `table` or else by their directories.

    `report` is called for each file: with its outcome if it isn't a picture, and else with None.
    The result can give away single predictions, so `user` is recorded as having seen them.
    """
    project, finder = version.project, ClassFinder(version.project)
    source = project.sources.filter(name=source_name).first()
    clock = clock_of(source) if source else Clock()
    results = predict(version, arrivals, partial(_describe_picture, clock), source_name)
    # An unknown class is refused before the slow part.
    (preview := ImportPreview(source, clock)).add_arrivals(arrivals)
    listed = [Known(n, e.path, "", None, "", e.root_name) for n, e in enumerate(preview.files)]
    find_file_labels(listed, table, options, finder)
    pictures, opinions, refused = list[_Picture](), list[Opinion](), list[Outcome]()
    for result in results:
        report(result if isinstance(result, Outcome) else None)
        if not isinstance(result, Outcome):
            pictures.append(result[0])
            opinions.append(result[1])
        elif result.status == Status.REFUSED:
            refused.append(result)
    known = [Known(n, e.path, e.sha256, None, "", e.root_name) for n, e in enumerate(pictures)]
    labels = find_file_labels(known, table, options, finder)
    if not labels:
        raise RefusedError(_("None of the pictures has a label of one of the project's classes."))
    if user:
        record_hash_exposures(project, user, {pictures[index].sha256 for index in labels})
    images = _label_pictures(version, source, pictures, labels)
    tests = build_scoring_set(images, TrainingDays.load(project))
    chances = [[dict(opinions[n].own)[key] for key in version.classes] for n in tests.image_ids]
    sheet = build_sheet(version.classes, tests.image_ids, np.array(chances), tests, finder)
    # Rounded probabilities can tie, so the classes are taken just as `predict` gives them.
    columns = {each.key: column for column, each in enumerate(finder.in_use())}
    guesses = [columns[opinions[index].top[0][0]] for index in sheet.image_ids]
    sheet = replace(sheet, guesses=np.array(guesses))
    notes = []
    if unlabelled_count := len(pictures) - len(labels):
        message = _("Pictures that have no single label, and aren't scored: %(count)s.")
        notes.append(message % {"count": f"{unlabelled_count:,}"})
    if refused:
        message = _("Files that can't be read, and aren't scored: %(count)s, such as %(path)s.")
        notes.append(message % {"count": f"{len(refused):,}", "path": refused[0].path})
    assessment = assess_sheet(project, sheet, tests, finder, is_test_side=False)
    return EvaluationResult.from_sheet(version, sheet, assessment, finder, notes)


def _describe_picture(clock: Clock, arrival: Arrival, reading: Reading) -> _Picture:
    return _Picture(
        reading.path,
        arrival.root_name,
        hashlib.sha256(reading.content).hexdigest(),
        perceptual_hash(reading.picture.pixels),
        reading.get_capture_time(arrival, clock),
    )


def _label_pictures(
    version: ModelVersion, source: Source | None, pictures: list[_Picture], labels: dict[int, str]
) -> list[LabelledImage]:
    """Give the labelled pictures their days and groups. An image's id is its index."""
    stored, own, images = load_index(version.project), NearDuplicateIndex(), []
    training_hashes = _find_training_hashes(version, pictures)
    for index, label in labels.items():
        picture = pictures[index]
        time, value = picture.captured_at, picture.perceptual_hash
        day = get_day(time, source) if time else None
        duplicates = own.find_near_duplicates(value, is_timed=bool(time))
        group = int(duplicates[0]["group"]) if len(duplicates) else index
        own.add(value, image_id=index, group=group, day=day)
        is_trained = picture.sha256[:HASH_DIGITS] in training_hashes
        is_trained |= not stored.find_near_duplicates(value, is_timed=bool(time))["is_test"].all()
        images.append(LabelledImage(index, label, group, None, day, time, True, is_trained))
    return images


def _find_training_hashes(version: ModelVersion, pictures: list[_Picture]) -> set[str]:
    """Return the shortened hashes of files that are training images, here or where it was made."""
    found = set(version.seen)
    for hashes in batched({each.sha256 for each in pictures}, vectors.CHUNK):
        copies = version.project.images.filter(sha256__in=hashes, side=Side.TRAIN)
        found.update(each[:HASH_DIGITS] for each in copies.values_list("sha256", flat=True))
    return found

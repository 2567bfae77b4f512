"""The job that measures how the live model's accuracy grows with its labels."""

from dataclasses import asdict
from datetime import timedelta

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from inference import registry, vectors
from labeling.classes import ClassFinder
from labeling.jobs.run import Run
from labeling.models import Project
from training.examples import space_of, training_examples
from training.judging.sheets import build_sheet
from training.learners import ALWAYS_AFRESH, STALE
from training.models import LearningCurve
from training.models.curves import LEAST_LABELS, LEAST_TESTS
from training.ridge import Fit
from training.scoring_sets import load_test_set

Trend = LearningCurve.Trend
# The curve halves the labels down to this many, but has no more than so many points.
FEWEST, POINTS = 10, 7
# Beyond these many, samples stand for the labels, so that time and memory stay bounded.
MOST_LABELS, MOST_TESTS = 20_000, 3000
# A doubling of the labels that adds less accuracy than this isn't worth it.
WORTH = 0.02
# One side of a 90% interval.
SURE = 1.645


def draw(run: Run) -> None:
    """Fit on random halves, quarters and so on of the labels, and score each on today's tests."""
    project = run.project
    version = registry.live(project)
    if version is None:
        return
    backbone, finder = version.backbone, ClassFinder(project)
    examples = training_examples(project, backbone).sample(MOST_LABELS)
    tests = load_test_set(project, backbone).sample(MOST_TESTS)
    if len(examples.labels) < LEAST_LABELS or len(tests.labels) < LEAST_TESTS:
        LearningCurve.objects.filter(project=project).delete()
        return
    if _still_holds(project, backbone, len(examples.labels), len(tests.labels)):
        return
    space, asked = space_of(project, backbone), vectors.load(tests.image_ids, backbone)
    sizes = [size for n in range(POINTS) if (size := len(examples.labels) >> n) >= FEWEST]
    points, hits = [], []
    for size in reversed(sizes):
        part = examples.sample(size)
        matrix = vectors.as_needed(part.image_ids, backbone)
        head = Fit(matrix, part.labels, part.groups, space, backbone).head
        sheet = build_sheet(head.classes, tests.image_ids, head.probabilities(asked), tests, finder)
        hits.append(sheet.guesses == sheet.truth)
        points.append({"labels": size, **asdict(sheet.accuracy)})
        run.report(len(points), len(sizes))
    gain, trend = judge(hits[-2], hits[-1], sheet.groups.tolist())
    LearningCurve.objects.update_or_create(
        project=project,
        defaults={"points": points, "gain": gain, "trend": trend, "backbone": backbone},
    )


def _still_holds(project: Project, backbone: str, labels: int, tests: int) -> bool:
    """A large project's curve takes many seconds, and a few more labels wouldn't move it."""
    drawn = LearningCurve.objects.filter(project=project, backbone=backbone).first()
    if drawn is None or labels <= ALWAYS_AFRESH:
        return False
    pairs = (labels, drawn.points[-1]["labels"]), (tests, drawn.points[-1]["count"])
    recent = timezone.now() - drawn.drawn_at < timedelta(hours=1)
    return recent and all(abs(now - then) < STALE * then for now, then in pairs)


def judge(
    before: NDArray[np.bool_], after: NDArray[np.bool_], groups: list[int]
) -> tuple[float, str]:
    """What the last doubling added to the accuracy on the same images, and what that says."""
    changes = after.astype(float) - before
    gain = float(changes.mean())
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], weights=changes - gain)
    # Two groups that might yet go either way keep a few unchanged answers from looking certain.
    error = float(np.sqrt(totals @ totals + 2 * (len(changes) / len(totals)) ** 2)) / len(changes)
    if gain - SURE * error > 0 and gain >= WORTH / 2:
        return gain, Trend.RISING
    return gain, Trend.LEVEL if gain + SURE * error < WORTH else Trend.UNCLEAR

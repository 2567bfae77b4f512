"""Fitting the live head: a blend of the backbone's parts, a regression, and its calibration."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inference.head import Floats, Head, Rows, Space, kernel
from training import calibration
from training.blending import blend
from training.calibration import Integers
from training.regression import RIDGE, Regression, batches, shuffled_groups, spread_over_classes

# With more labels than this, all are learnt from, but kernels sit on only this many of them.
MAX_CENTRES = 2000
# Of the others, so many that are unlike those are remembered at a time.
MAX_LANDMARKS = 200
# Calibration leaves out whole groups of up to this many labels, and at least this many groups.
MAX_CALIBRATION_GROUP, MIN_CALIBRATION_GROUPS = 3000, 5
# An image is unfamiliar when it lies somewhat further from the labelled ones than nearly all of
# those lie from other groups'. The bounds are for few labels, and for nearly identical frames.
NEARLY_ALL, SOMEWHAT, REACHES = 0.95, 1.15, (1.0, 1.6)


class _Problem:
    def __init__(
        self, vectors: Rows, labels: Sequence[str], groups: Sequence[int], space: Space
    ) -> None:
        classes, self.targets = np.unique(labels, return_inverse=True)
        self.classes: list[str] = classes.tolist()
        self.vectors, self.space = vectors, blend(vectors, self.targets, groups, space)
        self.centres = spread_over_classes(self.targets, MAX_CENTRES)
        self.centre_vectors = vectors[self.centres]
        self.points = self.space.place(self.centre_vectors)
        # From each image to its nearest centre, known once the regression has seen them all.
        self.apart = np.zeros(len(vectors))
        self.among = kernel(self.points, self.points)

    def likeness(self, rows: Integers) -> Floats:
        if len(self.centres) == len(self.vectors):
            return self.among[rows]
        vectors = self.vectors[rows]
        likeness = kernel(self.space.place(vectors), self.points)
        self.apart[rows] = self.space.apart(vectors, self.centre_vectors[likeness.argmax(axis=1)])
        return likeness

    def solve(self, ridge: float) -> Regression:
        return Regression(self.likeness, self.centres, self.targets, ridge)


class Fit:
    """A head, and what it takes to teach it a few more labels without starting again."""

    def __init__(
        self,
        vectors: Rows,
        labels: Sequence[str],
        groups: Sequence[int],
        space: Space,
        backbone: str,
    ) -> None:
        problem = _Problem(vectors, labels, groups, space)
        self._regression = regression = problem.solve(RIDGE)
        sample = _sample_calibration_groups(groups)
        targets = problem.targets[np.concatenate([problem.targets[:0], *sample])]
        sharpness = calibration.of_regression(regression.held_out_scores(sample), targets)
        regression.forget_images()
        weights, centres = regression.weights(), problem.centre_vectors
        reach = _reach(problem, np.asarray(groups)[problem.centres])
        self.head = Head(
            problem.classes,
            backbone,
            problem.space,
            centres,
            weights,
            sharpness,
            reach,
            problem.points,
        )
        self._kernels = len(centres)
        if (far := np.flatnonzero(problem.apart > reach)).size:
            self._get_to_know(vectors[np.random.default_rng(0).permutation(far)[:MAX_LANDMARKS]])

    def amend(self, vectors: Floats, labels: Sequence[str], added: Sequence[bool]) -> None:
        """Learn or unlearn labels of the classes that it knows. The kernels stay where they are."""
        values, unfamiliar = self.head.compare(vectors)
        targets, learnt = np.searchsorted(self.head.classes, labels), np.array(added, dtype=bool)
        self._regression.amend(values[:, : self._kernels], targets, learnt)
        self._get_to_know(vectors[unfamiliar & learnt][:MAX_LANDMARKS])

    def _get_to_know(self, vectors: Floats) -> None:
        """Add centres that have no weight, and only make the images around them familiar."""
        centres, points = self.head.centres, self.head.points
        if len(vectors):
            centres = np.concatenate([centres, vectors])
            points = np.concatenate([points, self.head.space.place(vectors)])
        weights = np.pad(self._regression.weights(), ((0, len(centres) - self._kernels), (0, 0)))
        self.head = replace(self.head, centres=centres, points=points, weights=weights)


def held_out(
    vectors: Rows,
    labels: Sequence[str],
    groups: Sequence[int],
    space: Space,
    ridge: float = RIDGE,
) -> Floats:
    """Each image's score for each class, in sorted order, from a fit without the image's group."""
    return _Problem(vectors, labels, groups, space).solve(ridge).all_held_out(groups)


def _sample_calibration_groups(groups: Sequence[int]) -> list[Integers]:
    """Return the rows of random groups: about MAX_CENTRES, or more where the groups are large."""
    candidates = [rows for rows in shuffled_groups(groups) if len(rows) <= MAX_CALIBRATION_GROUP]
    count = len(next(batches(candidates, MAX_CENTRES), []))
    return candidates[: max(count, MIN_CALIBRATION_GROUPS)]


def _reach(problem: _Problem, groups: Integers) -> float:
    if len(set(groups)) == 1:
        return REACHES[1]
    nearest = np.where(groups[:, None] == groups, -1, problem.among).argmax(axis=1)
    centres = problem.centre_vectors
    usual = np.quantile(problem.space.apart(centres, centres[nearest]), NEARLY_ALL)
    return float(np.clip(usual * SOMEWHAT, *REACHES))

"""Giving each part of a backbone the share that a project's own labels ask for.

Rays find a radar's faults and only blur cloud genera, so no one blend suits every camera.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inference.head import Floats, Rows, Space, closeness, evidence
from training import calibration
from training.calibration import Integers
from training.regression import Regression, spread_over_classes

# A part that has no usual share is tried with these, beside the usual parts' 1.
TRIED = (0.25, 1.0)
# A change must make the held-out labels this much likelier, in the logarithm, to be more than luck.
MARGIN = 1.0
SAMPLE = 500


@dataclass(frozen=True)
class Trial:
    """How well labels are predicted from the other groups' labels."""

    surprise: float
    accuracy: float


def judge(scores: Floats, targets: Integers) -> Trial:
    sharpness = calibration.of_regression(scores, targets)
    right = float(np.mean(scores.argmax(axis=1) == targets))
    return Trial(calibration.surprise(evidence(scores) * sharpness, targets), right)


def blend(vectors: Rows, targets: Integers, groups: Sequence[int], space: Space) -> Space:
    rows = spread_over_classes(targets, SAMPLE)
    sample, targets, groups = vectors[rows], targets[rows], [groups[row] for row in rows]

    def closeness_by(shares: Floats) -> Floats:
        points = space.with_shares(shares).place(sample)
        return closeness(points, points)

    def surprise(weighted: Floats, total: float) -> float:
        likeness = np.exp(weighted / total)
        regression = Regression(likeness.__getitem__, np.arange(len(rows)), targets)
        return judge(regression.all_held_out(groups), targets).surprise

    shares = space.shares / space.shares.sum()
    weighted = closeness_by(shares)
    least = surprise(weighted, 1)
    for part in np.flatnonzero(shares == 0):
        alone = closeness_by(np.eye(len(shares))[part])
        for share in TRIED:
            more = share - float(shares[part])
            tried = surprise(weighted + more * alone, float(shares.sum()) + more)
            if tried > least - MARGIN:
                break
            least, weighted, shares[part] = tried, weighted + more * alone, share
    return space.with_shares(shares)

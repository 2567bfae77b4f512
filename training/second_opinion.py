"""What a model that never saw an image's group makes of it."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from inference.head import Floats, Rows, Space
from training import ridge

# Smoother than the live model, so that wrong labels bend it less.
RIDGE = 1.0
# How strongly the calibration is drawn towards plain softmax, which is all that few labels support.
PULL, SHARPNESS = 0.5, 6.0
CALIBRATION_SAMPLE = 20_000


def chances(vectors: Rows, labels: Sequence[str], groups: Sequence[int], space: Space) -> Floats:
    """Each image's probability for each class, in sorted order.

    Scores are calibrated by a whole matrix, which learns that a stratus score is also some
    evidence for altostratus, and none for cirrus. That tells slips from close calls.
    """
    scores = ridge.held_out(vectors, labels, groups, space, RIDGE)
    count = scores.shape[1]
    inputs = np.column_stack([scores, np.ones(len(scores))])
    rows = np.random.default_rng(0).permutation(len(scores))[:CALIBRATION_SAMPLE]
    given = np.eye(count)[np.unique(labels, return_inverse=True)[1][rows]]
    plain = SHARPNESS * np.eye(count + 1, count)

    def surprise(flat: Floats) -> tuple[float, Floats]:
        matrix = flat.reshape(plain.shape)
        logs = special.log_softmax(inputs[rows] @ matrix, axis=1)
        slope = inputs[rows].T @ (np.exp(logs) - given) + 2 * PULL * (matrix - plain)
        return PULL * np.sum((matrix - plain) ** 2) - np.sum(logs * given), slope.ravel()

    best = optimize.minimize(surprise, plain.ravel(), jac=True, method="L-BFGS-B").x
    calibrated: Floats = special.softmax(inputs @ best.reshape(plain.shape), axis=1)
    return calibrated

"""Turning a model's scores into confidences that can be believed, by one factor."""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from inference.head import Floats, evidence

Integers = NDArray[np.integer]
# How far the factor may lie from the usual one, in its logarithm.
REACH = 5
# What a regression's evidence usually needs to become logits, and the spread of its logarithm.
USUAL_SHARPNESS, SHARPNESS_SPREAD = 2.0, 0.5


def surprise(logits: Floats, targets: Integers) -> float:
    """Minus the logarithm of the chance that the logits give to these labels."""
    return -float(special.log_softmax(logits, axis=1)[np.arange(len(targets)), targets].sum())


def of_regression(scores: Floats, targets: Integers) -> float:
    return sharpness(evidence(scores), targets, USUAL_SHARPNESS, SHARPNESS_SPREAD)


def sharpness(scores: Floats, targets: Integers, usual: float, spread: float) -> float:
    """The factor whose softmax best predicts these held-out labels.

    A few labels can't measure it, so it is drawn towards a usual value, with this spread in its
    logarithm.
    """

    def cost(log_ratio: float) -> float:
        return surprise(scores * usual * np.exp(log_ratio), targets) + (log_ratio / spread) ** 2 / 2

    best = optimize.minimize_scalar(cost, bounds=(-REACH, REACH), method="bounded")
    return float(usual * np.exp(best.x))

"""Scaled conjugate gradient (Møller 1993, Neural Networks 6, 525-533), in the paper's steps."""

from collections.abc import Callable, Iterator

import numpy as np

from inference.head import Floats

# The error at a point, and its gradient.
Objective = Callable[[Floats], tuple[float, Floats]]

# Møller's sigma and first lambda.
PROBE = 1e-4
FIRST_DAMPING = 1e-6
MAX_DAMPING = 1e50


def descend(objective: Objective, point: Floats) -> Iterator[tuple[Floats, float]]:
    """The point and its error after each iteration, until no step can lower the error."""
    error, gradient = objective(point)
    direction, damping, moved, successes = -gradient, FIRST_DAMPING, True, 0
    while gradient @ gradient > 1e-24 and damping < MAX_DAMPING:
        if moved:
            # The curvature along the direction, from a second gradient. There is no line search.
            length = float(direction @ direction)
            nudge = PROBE / length**0.5
            change = objective(point + nudge * direction)[1] - gradient
            curvature = float(direction @ change) / nudge
        if curvature + damping * length <= 0:
            damping = -2 * curvature / length
        damped = curvature + damping * length
        slope = -float(direction @ gradient)
        if not slope:
            return
        candidate = point + slope / damped * direction
        new_error, new_gradient = objective(candidate)
        # The fall of the error, over the fall that the quadratic model promised.
        trust = 2 * damped * (error - new_error) / slope**2 if np.isfinite(new_error) else -1
        moved = trust >= 0
        if moved:
            successes += 1
            keep = new_gradient @ (new_gradient - gradient) / slope
            direction = -new_gradient + (keep * direction if successes % len(point) else 0)
            point, error, gradient = candidate, new_error, new_gradient
        if trust >= 0.75:
            damping /= 4
        elif trust < 0.25:
            damping += damped * (1 - trust) / length
        yield point, error

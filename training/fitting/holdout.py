"""Setting groups of the training side aside, for early stopping and calibration."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

SHARE = 0.15
# More than this would take long to score each epoch, and tell little more.
MOST = 3000


def choose_validation(labels: Sequence[str], groups: Sequence[int], seed: int) -> NDArray[np.bool_]:
    """Whole groups, until each class has its share. Every class keeps half its images to learn."""
    _, targets, totals = np.unique(labels, return_inverse=True, return_counts=True)
    _, numbers = np.unique(groups, return_inverse=True)
    counts = np.zeros((numbers.max() + 1, len(totals)), dtype=int)
    np.add.at(counts, (numbers, targets), 1)
    wanted = np.maximum(totals * min(SHARE, MOST / len(labels)), 1)
    taken = np.zeros_like(totals)
    chosen = np.zeros(len(counts), dtype=bool)
    order = np.random.default_rng(seed).permutation(len(counts))
    # A group that overshoots is taken only for a class that would otherwise have none.
    for limit, enough in ((2 * wanted, wanted), (totals, 1)):
        for number in order:
            after = taken + counts[number]
            needed = not chosen[number] and np.any((after > taken) & (taken < enough))
            if needed and np.all(after <= np.minimum(limit, totals / 2)):
                chosen[number], taken = True, after
                if np.all(taken >= wanted):
                    return chosen[numbers]
    return chosen[numbers]

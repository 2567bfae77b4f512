"""Kernel ridge regression on one-hot labels. It sees only kernel values, at a set of centres."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from inference.head import Floats
from training.calibration import Integers

RIDGE = 0.3
# Rare classes, such as abnormal echo, weigh more: from 0 for not at all, to 1 for equal totals.
BALANCE = 0.5
# Keeps the kernel matrix invertible when images repeat.
JITTER = 1e-3
CHUNK = 2500

# Gives the kernel's values between these rows' images and the centres.
Likeness = Callable[[Integers], Floats]


class Regression:
    """The normal equations. Each label adds a term to them, so one can be added or taken back."""

    def __init__(
        self, likeness: Likeness, centres: Integers, targets: Integers, ridge: float = RIDGE
    ) -> None:
        self._likeness, self._targets, self._ridge = likeness, targets, ridge
        rarity = np.bincount(targets) ** -BALANCE
        self._root_weights = np.sqrt(rarity / rarity[targets].mean(), dtype=np.float32)
        self._goals = np.diag(self._root_weights)
        self._whitener = _cholesky(likeness(centres), JITTER)
        self._gram = np.zeros((len(centres),) * 2, dtype=np.float32)
        self._moments = np.zeros((len(centres), len(rarity)), dtype=np.float32)
        for rows in np.array_split(np.arange(len(targets)), -(-len(targets) // CHUNK)):
            features = self._add(likeness(rows), targets[rows], 1)
        self._kept = features if len(targets) <= CHUNK else None
        self._solve()

    def amend(self, values: Floats, targets: Integers, added: NDArray[np.bool_]) -> None:
        """Learn the labels for which `added` is true, and unlearn the others.

        The classes keep their weights. There are no held-out scores after this.
        """
        for sign, rows in ((1, added), (-1, ~added)):
            if rows.any():
                self._add(values[rows], targets[rows], sign)
        self._solve()

    def weights(self) -> Floats:
        """From kernel values to a score for each class."""
        solved: Floats = linalg.solve_triangular(
            self._whitener, self._solution, lower=True, trans="T", check_finite=False
        )
        return solved

    def held_out_scores(self, groups: Sequence[Integers]) -> Floats:
        """For these groups' rows in turn, the scores had the model been fitted without the group.

        Ridge regression gives these in closed form. Leaving out single images instead would let
        near copies vouch for each other.
        """
        rows = np.concatenate([self._targets[:0], *groups])
        targets = self._targets[rows]
        if self._kept is None:
            features = self._features(self._likeness(rows), targets)
        else:
            features = self._kept[:, rows]
        leverage = _solve(self._factor, features)
        errors = self._goals[targets] - features.T @ self._solution
        held_out = errors / (1 - np.einsum("ij,ij->j", leverage, leverage))[:, None]
        end = 0
        for group in groups:
            start, end = end, end + len(group)
            if len(group) > 1:
                held_out[start:end] = _without(leverage[:, start:end], errors[start:end])
        scores: Floats = (self._goals[targets] - held_out) / self._root_weights[targets, None]
        return scores

    def all_held_out(self, groups: Sequence[int]) -> Floats:
        """The same for every row, in order. `groups` has each row's group."""
        scores = np.empty((len(groups), len(self._goals)))
        for batch in batches(shuffled_groups(groups), CHUNK):
            scores[np.concatenate(batch)] = self.held_out_scores(batch)
        return scores

    def forget_images(self) -> None:
        """Free the memory that only held-out scores need."""
        del self._likeness, self._kept

    def _features(self, values: Floats, targets: Integers) -> Floats:
        """One column an image; their inner products are the weighted kernel (Nystrom's map)."""
        return _solve(self._whitener, (values * self._root_weights[targets, None]).T)

    def _add(self, values: Floats, targets: Integers, sign: int) -> Floats:
        features = self._features(values, targets)
        change = np.add if sign > 0 else np.subtract
        change(self._gram, features @ features.T, out=self._gram)
        change(self._moments, features @ self._goals[targets], out=self._moments)
        return features

    def _solve(self) -> None:
        self._factor = _cholesky(self._gram, self._ridge)
        self._solution = linalg.cho_solve((self._factor, True), self._moments, check_finite=False)


def shuffled_groups(groups: Sequence[int]) -> list[Integers]:
    """Each group's rows."""
    _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    members = np.split(np.argsort(numbers, kind="stable"), np.cumsum(sizes)[:-1])
    return [members[n] for n in np.random.default_rng(0).permutation(len(sizes))]


def batches(groups: Iterable[Integers], most: int) -> Iterator[list[Integers]]:
    """Whole groups, of up to `most` rows together unless one alone has more."""
    batch: list[Integers] = []
    size = 0
    for rows in groups:
        if batch and size + len(rows) > most:
            yield batch
            batch, size = [], 0
        batch.append(rows)
        size += len(rows)
    if batch:
        yield batch


def spread_over_classes(targets: Integers, most: int) -> Integers:
    """Rows taken from each class in turn, at random within it."""
    turn = np.empty(len(targets), dtype=int)
    for target in np.unique(targets):
        rows = np.flatnonzero(targets == target)
        turn[rows] = np.random.default_rng(0).permutation(len(rows))
    return np.sort(np.argsort(turn, kind="stable")[:most])


def _cholesky(matrix: Floats, ridge: float) -> Floats:
    ridged = matrix.copy()
    ridged[np.diag_indices_from(matrix)] += ridge
    factor: Floats = linalg.cholesky(ridged.T, lower=True, overwrite_a=True, check_finite=False)
    return factor


def _solve(lower: Floats, values: Floats) -> Floats:
    solved: Floats = linalg.solve_triangular(lower, values, lower=True, check_finite=False)
    return solved


def _without(leverage: Floats, errors: Floats) -> Floats:
    """One group's held-out errors, by the smaller of two equal systems (Woodbury's identity)."""
    dimensions, size = leverage.shape
    if size <= dimensions:
        return np.linalg.solve(np.eye(size) - leverage.T @ leverage, errors)
    inner = np.linalg.solve(np.eye(dimensions) - leverage @ leverage.T, leverage @ errors)
    return errors + leverage.T @ inner

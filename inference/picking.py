"""Picking images from a pool one at a time, each with the earlier picks in mind."""

import heapq

import numpy as np

from inference.head import Floats, kernel

# Images whose kernel value is above this would teach the same, and tire whoever labels them.
NEAR_COPY = 0.7


class Picker:
    def __init__(self, pool: Floats, recent: Floats, covered: Floats, weights: Floats) -> None:
        """`recent` are the points of images just labelled or handed out.

        For each of the pool's points, `covered` is its likeness to the nearest labelled image, and
        `weights` how much it matters to cover it.
        """
        self._likeness, self._weights = kernel(pool, pool), weights
        self._fresh = kernel(pool, recent).max(axis=1, initial=0)
        self._covered = np.maximum(covered, self._fresh)
        self._free = np.ones(len(pool), dtype=bool)
        self._bounds: list[tuple[float, int]] = []

    def typical(self) -> int:
        """Greedy coverage: the image that most raises the pool's weighted likeness to a label."""
        if not self._bounds:
            self._bounds = sorted((-self._gain(i), i) for i in np.flatnonzero(self._free).tolist())
        # Gains only shrink as picks are made, so an old gain is an upper bound.
        while True:
            _, index = heapq.heappop(self._bounds)
            if not self._free[index]:
                continue
            fresh = (-self._gain(index), index)
            if not self._bounds or fresh <= self._bounds[0]:
                return self._take(index)
            heapq.heappush(self._bounds, fresh)

    def unusual(self) -> int:
        """The image that is least like any labelled or picked one."""
        return self._take(int(np.where(self._free, self._covered, np.inf).argmin()))

    def best(self, scores: Floats, *, copy_worth: float, least: float = 0) -> int | None:
        """The highest probability, if it reaches `least`. A near copy's counts for less."""
        worth = np.where(self._free, scores * np.where(self._fresh > NEAR_COPY, copy_worth, 1), -1)
        return self._take(int(worth.argmax())) if worth.max() >= least else None

    def _gain(self, index: int) -> float:
        gain = float(np.maximum(self._likeness[index] - self._covered, 0) @ self._weights)
        # In a crowd of a thousand frames, even a near copy's slight gains would add up.
        return gain if self._fresh[index] <= NEAR_COPY else gain * 1e-6

    def _take(self, index: int) -> int:
        self._free[index] = False
        self._fresh = np.maximum(self._fresh, self._likeness[index])
        self._covered = np.maximum(self._covered, self._fresh)
        return index

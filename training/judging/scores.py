"""Scores, with intervals that allow for the images of a group failing together.

An interval is a Bayesian bootstrap over the groups, with one more group that is all wrong for the
lower bound and all right for the upper. That group stands for the days that a test set has missed.
For independent images this is the Clopper-Pearson interval. The weights are fixed, so correcting
an error never lowers either bound.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from inference.head import Floats

TAIL = 0.025
BOOTSTRAP_DRAWS = 4000
SWAPS = 2000
# More groups than this are pooled at random, which costs an interval or a test next to nothing.
MAX_GROUPS = 500

Values = Sequence[Any] | NDArray[Any]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Score:
    value: float
    # Its 95% interval.
    low: float
    high: float
    count: int
    groups: int


def share(correct: Values, groups: Values) -> Score:
    """Return the fraction of `correct` that is true."""
    every = np.ones(len(correct), bool)
    return _compute_rate(np.asarray(correct, bool), every, every, groups)


def compute_precision(truly: Mask, called: Mask, groups: Values) -> Score:
    return _compute_rate(truly & called, called, truly, groups)


def f1(truly: Mask, called: Mask, groups: Values) -> Score:
    """F1 rises with the share of hits among hits, misses and false alarms, and so do its bounds."""
    hits = _compute_rate(truly & called, truly | called, truly, groups)
    value, low, high = (2 * each / (1 + each) for each in (hits.value, hits.low, hits.high))
    return Score(value, low, high, hits.count, hits.groups)


def macro_f1(truth: NDArray[Any], guesses: NDArray[Any], groups: Values) -> Score:
    """Return the mean F1 of the classes that are labelled or predicted, as scikit-learn does."""
    _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    classes = np.union1d(truth, guesses)
    counts = _count_by_group(truth, guesses, numbers % MAX_GROUPS, classes)
    value = float(_mean_f1(counts.sum(axis=0)))
    weights, extra_weights = _get_weights()
    draws = np.tensordot(weights[: len(counts)], counts.astype(np.float32), axes=(0, 0))
    # The extra group's images are spread evenly over the labelled classes.
    labelled = np.isin(classes, truth)
    extra = np.outer(extra_weights, 2 * _get_typical_size(sizes) * labelled / labelled.sum())
    low = np.quantile(_mean_f1(draws + np.stack([0 * extra, extra], axis=1)), TAIL)
    high = np.quantile(_mean_f1(draws + extra[:, None]), 1 - TAIL)
    return Score(value, min(float(low), value), max(float(high), value), len(truth), len(sizes))


def count_effective_groups(groups: Values) -> float:
    """Return how many groups of equal size would weigh the images as evenly (Kish's count)."""
    return len(groups) / _get_typical_size(np.unique(groups, return_counts=True)[1])


@dataclass(frozen=True)
class Duel:
    """Two models' macro-F1 on the same images."""

    challenger: float
    holder: float
    # The chance of a lead this large between two equally good models.
    luck: float
    count: int
    groups: int


def duel(
    truth: NDArray[Any], challenger: NDArray[Any], holder: NDArray[Any], groups: Values
) -> Duel:
    """A paired permutation test: the models swap their answers, a whole group at a time."""
    distinct, numbers = np.unique(groups, return_inverse=True)
    classes = np.unique([truth, challenger, holder])
    ours, theirs = (
        _count_by_group(truth, each, numbers % MAX_GROUPS, classes) for each in (challenger, holder)
    )
    swaps = np.random.default_rng(0).integers(2, size=(SWAPS, len(ours))).astype(float)
    moved = np.tensordot(swaps, theirs - ours, axes=1)
    ours, theirs = ours.sum(axis=0), theirs.sum(axis=0)
    first, second = float(_mean_f1(ours)), float(_mean_f1(theirs))
    leads = _mean_f1(ours + moved) - _mean_f1(theirs - moved)
    luck = (1 + int(np.sum(leads >= first - second - 1e-9))) / (1 + SWAPS)
    return Duel(first, second, luck, len(truth), len(distinct))


def _compute_rate(hits: Mask, trials: Mask, reference: Mask, groups: Values) -> Score:
    """Return the fraction of `trials` that are `hits`.

    The extra group is as large as a typical one of `reference`, which no prediction may affect.
    """
    _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    hit_count, count = int(hits.sum()), int(trials.sum())
    value, miss_count = hit_count / count, count - hit_count
    if sizes.max() == 1:
        low = special.betaincinv(hit_count, miss_count + 1, TAIL) if hit_count else 0
        high = special.betaincinv(hit_count + 1, miss_count, 1 - TAIL) if miss_count else 1
    else:
        weights, extra_weights = _get_weights()
        counts = np.array([np.bincount(numbers % MAX_GROUPS, each) for each in (hits, trials)])
        hit_draws, trial_draws = counts.astype(np.float32) @ weights[: counts.shape[1]]
        extra = extra_weights * _get_typical_size(np.bincount(numbers, reference))
        low = np.quantile(hit_draws / (trial_draws + extra), TAIL)
        high = np.quantile((hit_draws + extra) / (trial_draws + extra), 1 - TAIL)
    group_count = len(np.unique(numbers[trials]))
    return Score(value, min(float(low), value), min(max(float(high), value), 1), count, group_count)


def _get_typical_size(sizes: NDArray[Any]) -> float:
    """Return the mean size of the group that an image is in."""
    return float(sizes @ sizes / sizes.sum()) if sizes.any() else 1


@cache
def _get_weights() -> tuple[Floats, Floats]:
    """Return each draw's weights: a row for each group, and one for the extra group."""
    generator = np.random.default_rng(0)
    # Every group gets the same evenly spaced quantiles, which lessens the sampling error.
    quantiles = -np.log((np.arange(BOOTSTRAP_DRAWS, dtype=np.float32) + 0.5) / BOOTSTRAP_DRAWS)
    weights = generator.permuted(np.tile(quantiles, (MAX_GROUPS + 1, 1)), axis=1)
    return weights[1:], weights[0]


def _count_by_group(
    truth: NDArray[Any], guesses: NDArray[Any], numbers: NDArray[Any], classes: NDArray[Any]
) -> Floats:
    """For each group and class: twice its hits, and its labels plus its guesses."""
    truly, called = truth[:, None] == classes, guesses[:, None] == classes
    counts = np.zeros((numbers.max() + 1, 2, len(classes)))
    np.add.at(counts, numbers, np.stack([2.0 * (truly & called), 1.0 * truly + called], axis=1))
    return counts


def _mean_f1(counts: Floats) -> Floats:
    hits, seen = counts[..., 0, :], counts[..., 1, :]
    present = np.maximum((seen > 0).sum(axis=-1), 1)
    mean: Floats = (hits / np.where(seen > 0, seen, 1)).sum(axis=-1) / present
    return mean

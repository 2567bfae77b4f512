"""Finding, for one class, the confidence above which a model's suggestions can be trusted.

Candidate thresholds are tested in a fixed sequence, from strict to lax, until one fails, so the
chance of passing a bad one is that of a single test. The sequence comes from unlabelled images
alone, never from the test labels that judge it.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray
from scipy import special

from inference.head import Floats

RISK = 0.05
# The part of RISK that a class's first proposal uses. All later ones share the rest.
FIRST_ALPHA = 0.04
CANDIDATES = 20
# More test labels are "enough" once they would pass with this chance.
POWER = 0.8
GROWTH = 1.15 ** np.arange(1, 50)

Integers = NDArray[np.integer]


@dataclass(frozen=True)
class Promise:
    precision: float
    # The largest share of a protected class's images that may be accepted as one other class.
    buried: float
    # The protected classes' columns. One that the model lacks has a column of zeros.
    protected: tuple[int, ...]
    # The significance level of each test.
    alpha: float = FIRST_ALPHA


@dataclass(frozen=True)
class Evidence:
    """Blind test labels, and the model's probabilities for their images."""

    chances: Floats
    truth: Integers
    # One image of each group, chosen at random. Only these count as independent.
    alone: NDArray[np.bool_]


class Obstacle(StrEnum):
    NO_IMAGES = "no-images"
    PRECISION = "precision"
    BURIES = "buries"


@dataclass(frozen=True)
class Finding:
    threshold: float | None = None
    # Independent test labels above the threshold, or above the first one tried, and the errors.
    tested: int = 0
    wrong: int = 0
    obstacle: Obstacle | None = None
    # The column of the class that it would bury, or can't be shown not to.
    buries: int | None = None
    # About how many more independent test labels it needs. None if no number would do.
    more: int | None = None
    # False where there were too few test labels for any outcome to pass, which uses no risk.
    was_tested: bool = False


@dataclass(frozen=True)
class _Risk:
    """So many errors in so many trials, of which at most a share of `limit` may fail."""

    trials: float
    errors: float
    limit: float
    alpha: float
    buries: int | None = None

    def passes(self) -> bool:
        return self.errors <= _allowed(int(self.trials), self.limit, self.alpha)

    def can_pass(self) -> bool:
        return _allowed(int(self.trials), self.limit, self.alpha) >= 0

    def chance_to_pass(self, growth: float = 1) -> float:
        trials = int(self.trials * growth)
        allowed = _allowed(trials, self.limit, self.alpha)
        return (
            0
            if allowed < 0
            else float(special.betaincc(allowed + 1, trials - allowed, self.errors / self.trials))
        )


def get_alpha(proposal_number: int) -> float:
    """Return the significance level of a class's nth proposal. Over all n, these add up to RISK."""
    if proposal_number == 1:
        return FIRST_ALPHA
    return (RISK - FIRST_ALPHA) / (proposal_number * (proposal_number - 1))


def _allowed(trials: int, limit: float, alpha: float) -> int:
    """The most errors with which a binomial test still shows the rate to be below the limit."""
    if trials == 0 or (1 - limit) ** trials > alpha:
        return -1
    return int(special.bdtrik(alpha, trials, limit))


def largest_group(tested_sizes: Sequence[int]) -> int:
    """The most images that a group may have and still be accepted.

    A test counts groups, and the promise is about images. A few huge groups, such as the hours of
    a fogged lens, could break it while the test meets hardly one of them.
    """
    return round(2 * np.quantile(tested_sizes, 0.95)) if len(tested_sizes) else sys.maxsize


def accepted(chances: Floats, column: int, threshold: float) -> NDArray[np.bool_]:
    chosen: NDArray[np.bool_] = chances.argmax(axis=1) == column
    return chosen & (chances[:, column] >= threshold)


def _risks(truth: Floats, taken: NDArray[np.bool_], column: int, promise: Promise) -> list[_Risk]:
    """`truth` has a row for each image: one-hot for a test label, or else the model's belief."""
    by_class, totals = truth[taken].sum(axis=0), truth.sum(axis=0)
    trials = float(by_class.sum())
    return [
        _Risk(trials, max(0, trials - by_class[column]), 1 - promise.precision, promise.alpha),
        *(
            _Risk(
                totals[other],
                min(by_class[other], totals[other]),
                promise.buried,
                promise.alpha,
                other,
            )
            for other in promise.protected
            if other != column
        ),
    ]


def plan(pool: Floats, column: int, promise: Promise, test_labels: int) -> list[float]:
    """The thresholds to test, in order.

    The strictest would take in too few test labels to show anything. So the sequence starts where,
    by the model's own confidences, a pass is likeliest.
    """
    confidences = pool[pool.argmax(axis=1) == column, column]
    if not len(confidences):
        return []
    shares = np.linspace(0, 1, CANDIDATES, endpoint=False)
    candidates = np.unique(np.quantile(confidences, shares, method="lower"))[::-1].tolist()
    expected = [
        _risks(pool / len(pool), accepted(pool, column, each), column, promise)
        for each in candidates
    ]
    # Where no pass is likely, it starts where one would first be with more labels.
    for size in max(test_labels, 1) * np.concatenate([[1], GROWTH]):
        odds = [
            math.prod(risk.chance_to_pass(size) for risk in risks if risk.trials)
            for risks in expected
        ]
        if max(odds) > RISK:
            break
    return list(candidates[int(np.argmax(odds)) :])


def search(
    evidence: Evidence,
    column: int,
    promise: Promise,
    sequence: list[float],
    next_alpha: float | None = None,
) -> Finding:
    """Test the thresholds of `sequence` in turn. `next_alpha` is the following proposal's level."""
    finding = Finding(obstacle=Obstacle.NO_IMAGES)
    truth = np.eye(evidence.chances.shape[1])[evidence.truth]
    for threshold in sequence:
        taken = accepted(evidence.chances, column, threshold)
        risks = _risks(truth[evidence.alone], taken[evidence.alone], column, promise)
        # A large group has one vote above, but all its images would be accepted.
        overall = _risks(truth, taken, column, promise)
        refuted = [risk for risk in overall if risk.errors > risk.limit * risk.trials]
        failed = refuted or [risk for risk in risks if not risk.passes()]
        tested, wrong = int(risks[0].trials), int(risks[0].errors)
        if not failed:
            finding = Finding(threshold, tested, wrong, was_tested=True)
            continue
        if finding.threshold is not None:
            break
        # With too few images to pass even without an error, this was no test, and cost no risk.
        if not risks[0].can_pass() and threshold != sequence[-1]:
            continue
        buries, was_tested = failed[0].buries, all(risk.can_pass() for risk in risks)
        alpha = next_alpha if was_tested and next_alpha else promise.alpha
        return Finding(
            tested=tested,
            wrong=wrong,
            obstacle=Obstacle.PRECISION if buries is None else Obstacle.BURIES,
            buries=buries,
            more=None if refuted else _more_needed(risks, int(evidence.alone.sum()), alpha),
            was_tested=was_tested,
        )
    return finding


def _more_needed(risks: list[_Risk], test_labels: int, alpha: float) -> int | None:
    """If errors go on at the rate seen. A class not met yet is taken to be about to turn up."""
    hopes = [_Risk(max(risk.trials, 1), risk.errors, risk.limit, alpha) for risk in risks]
    for growth in GROWTH:
        if math.prod(risk.chance_to_pass(growth) for risk in hopes) >= POWER:
            return math.ceil(max(test_labels, 1) * float(growth)) - test_labels
    return None


def audit_refutes(*, checked: int, wrong: int, precision: float) -> bool:
    """Whether so many errors would be a surprise, were the promise kept."""
    return wrong > 0 and bool(special.bdtrc(wrong - 1, checked, 1 - precision) <= RISK)

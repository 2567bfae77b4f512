import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from training.judging.scores import compute_precision, duel, f1, macro_f1, share


@pytest.mark.parametrize("right", [0, 7, 40, 50])
def test_independent_images_get_the_exact_binomial_interval(right):
    score = share([n < right for n in range(50)], range(50))
    exact = stats.binomtest(right, 50).proportion_ci()
    assert (score.value, score.count) == (right / 50, 50)
    assert (score.low, score.high) == pytest.approx((exact.low, exact.high))


def test_copies_add_no_certainty():
    correct = [n < 15 for n in range(20)]
    once = share(correct, range(20))
    copied = share(np.repeat(correct, 30), np.repeat(range(20), 30))
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high), abs=0.005)
    assert (copied.count, copied.groups) == (600, 20)


@pytest.mark.parametrize("groups", [4, 30])
def test_the_interval_holds_the_truth_when_groups_fail_together(groups):
    rng, held = np.random.default_rng(0), 0
    for _ in range(400):
        members = np.repeat(range(groups), rng.integers(1, 20, groups))
        score = share(rng.random(len(members)) < rng.beta(1.6, 0.4, groups)[members], members)
        held += score.low <= 0.8 <= score.high
    assert held >= 0.93 * 400


@pytest.mark.parametrize("sizes", [[75, 6, 4, 3, 1], [8] * 11, [1] * 30 + [9, 20], [1, 2] * 300])
def test_correcting_an_error_never_lowers_a_bound(sizes):
    rng, groups = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    truth = rng.integers(2, size=len(groups))
    guesses, bounds = truth.copy(), []

    for index in [None, *rng.permutation(len(groups))[:25]]:
        if index is not None:
            guesses[index] = 1 - truth[index]
        scores = [
            share(guesses == truth, groups),
            macro_f1(truth, guesses, groups),
            *(score(truth == 1, guesses == 1, groups) for score in (compute_precision, f1)),
        ]
        bounds.append([bound for each in scores for bound in (each.low, each.high)])

    assert np.diff(bounds, axis=0).max() <= 1e-6


def test_macro_f1_counts_class_that_is_only_predicted_as_scikit_learn_does():
    truth, guesses = np.array([0, 0, 1, 1]), np.array([0, 2, 1, 1])

    expected = metrics.f1_score(truth, guesses, average="macro")
    assert macro_f1(truth, guesses, range(4)).value == pytest.approx(expected)


def world(rng, groups, skills, size=4):
    """Labels of three unequal classes, and each model's guesses. Groups are easy or hard."""
    members = np.repeat(range(groups), size)
    truth = rng.choice(3, groups, p=[0.6, 0.3, 0.1])[members]
    guesses = [
        np.where(
            rng.random(len(truth)) < rng.beta(2 * skill, 2 - 2 * skill, groups)[members],
            truth,
            rng.integers(3, size=groups)[members],
        )
        for skill in skills
    ]
    return truth, guesses, members


def test_f1_is_scikit_learns():
    truth, (guesses,), groups = world(np.random.default_rng(0), 50, [0.6])
    theirs = metrics.f1_score(truth, guesses, average=None)
    assert [f1(truth == n, guesses == n, groups).value for n in range(3)] == pytest.approx(theirs)
    assert macro_f1(truth, guesses, groups).value == pytest.approx(theirs.mean())


def test_the_macro_f1_interval_holds_the_truth():
    rng = np.random.default_rng(0)
    truth, (guesses,), _ = world(rng, 100_000, [0.7], size=1)
    true = metrics.f1_score(truth, guesses, average="macro")
    found = [macro_f1(t, g, m) for t, (g,), m in (world(rng, 60, [0.7]) for _ in range(300))]
    assert np.mean([each.low <= true <= each.high for each in found]) >= 0.93
    assert np.mean([each.high - each.low for each in found]) < 0.35


def test_a_perfect_score_on_a_rare_class_is_not_a_sure_one():
    truth = np.array([0] * 98 + [1] * 2)
    assert macro_f1(truth, truth, range(100)).low < 0.7


@pytest.mark.parametrize(("skill", "least", "most"), [(0.6, 0, 0.09), (0.9, 0.7, 1)])
def test_an_equal_model_seldom_wins_a_duel_and_a_better_one_mostly_does(skill, least, most):
    rng = np.random.default_rng(0)
    worlds = (world(rng, 60, [skill, 0.6]) for _ in range(150))
    wins = np.mean([duel(truth, *guesses, groups).luck < 0.05 for truth, guesses, groups in worlds])
    assert least <= wins <= most


def test_winning_on_every_frame_of_two_hours_could_be_luck():
    truth = np.repeat([0, 1], 500)
    assert duel(truth, truth, 1 - truth, groups=truth).luck > 0.2

import numpy as np
import pytest

from inference.backbone.parts import BACKBONES, FAST, Part, width
from inference.classifier import ranked
from inference.head import Head, Space, kernel
from training import ridge
from training.regression import RIDGE

NETWORK, MEASURE = Part("network", 16, repository="any"), Part("measure", 4)


def clusters(count, seed, noise=2.0, shares=(1 / 3,) * 3):
    rng = np.random.default_rng(seed)
    targets = rng.choice(len(shares), count, p=shares)
    vectors = np.random.default_rng(0).normal(size=(3, 16))[targets]
    vectors += noise * rng.normal(size=vectors.shape)
    return vectors.astype(np.float16), np.array(list("abc"))[targets]


def fit(vectors, labels, groups=None, shares=None):
    groups = range(len(labels)) if groups is None else groups
    space = Space.around(vectors, shares or {NETWORK: 1})
    return ridge.Fit(vectors, list(labels), list(groups), space, FAST).head


def judge(head, vectors, labels):
    best = [top[0] for top in ranked(head.classes, head.probabilities(vectors))]
    return np.mean([key for key, _ in best] == labels), np.mean([chance for _, chance in best])


def test_it_is_weighted_kernel_ridge_regression():
    vectors, labels = clusters(80, 1, shares=(0.7, 0.2, 0.1))
    head = fit(vectors, labels)
    onehot = (labels[:, None] == np.array(head.classes)).astype(float)
    weights = onehot @ onehot.sum(axis=0) ** -0.5
    weights /= weights.mean()
    points = head.space.place(vectors).astype(float)
    likeness = np.exp(-((points[:, None] - points) ** 2).sum(axis=2))
    expected = likeness @ np.linalg.solve(likeness + np.diag(RIDGE / weights), onehot)
    logits = kernel(points, points) @ head.weights
    assert logits / logits.std() == pytest.approx(expected / expected.std(), abs=0.02)


def test_confidence_matches_accuracy_on_new_images():
    accuracy, confidence = judge(fit(*clusters(400, 1)), *clusters(3000, 2))
    assert accuracy > 0.7 and abs(accuracy - confidence) < 0.05


def test_near_copies_do_not_make_it_too_sure():
    vectors, labels = (np.repeat(each, 5, axis=0) for each in clusters(120, 1))
    accuracy, grouped = judge(fit(vectors, labels, np.arange(600) // 5), *clusters(3000, 2))
    _, ungrouped = judge(fit(vectors, labels), *clusters(3000, 2))
    assert abs(grouped - accuracy) < 0.07 < ungrouped - accuracy


def test_labels_beyond_the_heads_size_still_teach_it(monkeypatch):
    monkeypatch.setattr(ridge, "MAX_CENTRES", 60)
    monkeypatch.setattr("training.regression.CHUNK", 500)
    vectors, labels = clusters(1200, 1)
    many, few = fit(vectors, labels), fit(vectors[:60], labels[:60])
    assert np.count_nonzero(many.weights.any(axis=1)) == 60
    assert judge(many, *clusters(3000, 2))[0] > judge(few, *clusters(3000, 2))[0] + 0.02


@pytest.mark.parametrize(("count", "groups"), [(2, [0, 1]), (2, [0, 0]), (600, [0] * 600)])
def test_identical_images_with_different_labels(count, groups):
    vectors = np.ones((count, 16), dtype=np.float16)
    head = fit(vectors, ["a", "b"] * (count // 2), groups)
    assert head.probabilities(vectors[:1])[0] == pytest.approx([0.5, 0.5], abs=0.01)


def test_a_saved_head_gives_the_same_answers():
    vectors, labels = clusters(50, 1)
    vectors = np.tile(vectors, 100)[:, : width(FAST)]
    head = fit(vectors, labels, shares=BACKBONES[FAST])
    loaded = Head.from_bytes(head.to_bytes(), head.classes, FAST)
    assert loaded.reach == head.reach
    assert np.array_equal(loaded.probabilities(vectors), head.probabilities(vectors))


@pytest.mark.parametrize("centres", [2500, 8])
def test_held_out_scores_ignore_the_groups_own_labels(monkeypatch, centres):
    monkeypatch.setattr(ridge, "MAX_CENTRES", centres)
    monkeypatch.setattr("training.regression.CHUNK", 25)
    monkeypatch.setattr(ridge, "spread_over_classes", lambda targets, most: np.arange(60)[-most:])
    vectors = np.random.default_rng(0).normal(size=(60, 16))
    groups, labels = [0] * 12 + list(range(1, 49)), list("ab" * 30)
    swapped = list("ba" * 6) + labels[12:]
    first, second = (
        ridge.held_out(vectors, each, groups, Space.around(vectors, {NETWORK: 1}), 1)
        for each in (labels, swapped)
    )
    assert first[:12] == pytest.approx(second[:12], abs=1e-3)
    assert first[12:] != pytest.approx(second[12:], abs=1e-3)


@pytest.mark.parametrize("telling", [True, False])
def test_a_measure_gets_a_full_share_only_where_it_tells_the_classes_apart(telling):
    vectors, labels = clusters(200, 1)
    measure = (
        np.random.default_rng(2).normal(size=(200, 4)) + telling * 3 * (labels == "a")[:, None]
    )
    head = fit(np.hstack([vectors, measure]), labels, shares={NETWORK: 1, MEASURE: 0})
    assert (head.space.shares[1] == 1) == telling


def test_amending_gives_the_weights_of_a_fit_on_the_same_centres(monkeypatch):
    monkeypatch.setattr(ridge, "spread_over_classes", lambda targets, most: np.arange(30))
    vectors, labels = clusters(100, 1)
    space = Space.around(vectors, {NETWORK: 1})
    # Swapping two labels leaves the classes' weights as they are.
    pair = [40 + labels[40:].tolist().index(key) for key in "ab"]
    swapped = labels.copy()
    swapped[pair] = labels[pair[::-1]]
    amended, fresh = (
        ridge.Fit(vectors, each, range(100), space, FAST) for each in (labels, swapped)
    )
    before = amended.head.weights
    amended.amend(vectors[pair * 2], [*labels[pair], *swapped[pair]], [False, False, True, True])
    found, expected, old = (
        w[:30] / w[:30].std() for w in (amended.head.weights, fresh.head.weights, before)
    )
    assert found == pytest.approx(expected, abs=0.01) and old != pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("amended", [True, False])
def test_a_labelled_stranger_makes_its_kind_familiar_without_being_a_kernel(monkeypatch, amended):
    monkeypatch.setattr(ridge, "spread_over_classes", lambda targets, most: np.arange(50))
    usual, labels = clusters(100, 1)
    strangers, space = usual[:5] / 10 + 20, Space.around(usual, {NETWORK: 1})
    made = ridge.Fit(usual, labels, range(100), space, FAST)
    assert made.head.judge(strangers).unfamiliar.all()
    if amended:
        made.amend(strangers[:1], ["a"], [True])
    else:
        made = ridge.Fit(np.vstack([usual, strangers[:1]]), [*labels, "a"], range(101), space, FAST)
    assert not made.head.judge(strangers).unfamiliar.any()

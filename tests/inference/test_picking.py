import numpy as np

from inference.head import kernel
from inference.picking import Picker


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def fresh(pool, recent=slice(0)):
    return Picker(pool, pool[recent], np.zeros(len(pool)), np.ones(len(pool)))


def test_it_matches_plain_greedy_choice():
    rng = np.random.default_rng(0)
    pool, known, weights = (
        unit(rng.normal(size=(60, 20))),
        unit(rng.normal(size=(3, 20))),
        rng.random(60),
    )
    likeness, covered, expected = kernel(pool, pool), kernel(pool, known).max(axis=1), []
    picker = Picker(pool, known[:0], covered, weights)
    for _ in range(10):
        expected.append(int((np.maximum(likeness, covered) @ weights).argmax()))
        covered = np.maximum(covered, likeness[expected[-1]])
    assert [picker.typical() for _ in range(10)] == expected


def test_a_crowd_of_near_copies_gets_one_turn_until_all_else_has_had_one():
    crowd = np.eye(30)[0] + np.random.default_rng(0).normal(size=(500, 30)) * 0.04
    picker = fresh(unit(np.concatenate([np.eye(30)[1:4], crowd])))
    picks = [picker.typical() for _ in range(503)]
    assert picks[0] > 2 and sorted(picks[1:4]) == [0, 1, 2] and len(set(picks)) == 503


def test_copies_of_what_was_just_handed_out_come_after_other_likely_images():
    picker = fresh(unit(np.repeat(np.eye(3), 2, axis=0)), recent=[0])
    scores = np.array([0.9, 0.9, 0.8, 0.7, 0.3, 0.05])
    assert [picker.best(scores, copy_worth=0.2, least=0.1) for _ in range(6)] == [
        2,
        4,
        0,
        1,
        3,
        None,
    ]


def test_the_unusual_image_is_the_one_furthest_from_the_known():
    assert fresh(unit(np.array([[1, 0], [1, 0.2], [-1, 0], [0, 1]])), recent=[0]).unusual() == 2

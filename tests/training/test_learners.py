"""A large project's fit is amended label by label. Here "large" begins at ten labels."""

import pytest

from inference import recall, registry
from labeling.deletion import delete_images
from tests.pictures import colour_of
from training import learners
from training.examples import training_examples

pytestmark = pytest.mark.once


@pytest.fixture
def taught(untested, add_images, api, annotator, work, monkeypatch):
    monkeypatch.setattr(learners, "ALWAYS_AFRESH", 10)
    monkeypatch.setattr(learners, "STALE", 0.1)
    images = add_images(42)
    for image in [each for each in images if colour_of(each.path) != "blue"][:24]:
        api(annotator).label(image, colour_of(image.path))
    work()
    return images


def head(project):
    return registry.head_of(registry.live(project))


def test_a_label_is_learnt_at_once_and_its_undo_leaves_no_trace(
    untested, taught, api, annotator, work
):
    client, image = api(annotator), taught[39]
    before = recall.probabilities(head(untested), [image.pk])[0]
    client.label(image, "green", client_id="slip")
    work()
    assert len(head(untested).centres) == 24
    assert recall.probabilities(head(untested), [image.pk])[0, 0] > 2 * before[0]
    client.post("undo/", {"client_id": "slip"})
    work()
    assert recall.probabilities(head(untested), [image.pk])[0] == pytest.approx(before, rel=0.01)


def test_a_new_class_or_a_deleted_image_has_it_start_again(untested, taught, api, annotator, work):
    api(annotator).label(taught[2], "blue")
    work()
    assert head(untested).classes == ["blue", "green", "red"]
    delete_images(project=untested, image_ids=[taught[0].pk])
    work()
    assert len(head(untested).centres) == 24


def test_a_stale_fit_serves_until_a_fresh_one_is_ready(untested, taught, api, annotator, work):
    for image in (taught[36], taught[37], taught[39]):
        api(annotator).label(image, colour_of(image.path))
    work()
    assert len(head(untested).centres) == 24
    learners.of(untested.uid, "fast", 0)._coming.result()
    api(annotator).label(taught[40], "green")
    work()
    assert (len(head(untested).centres), registry.live(untested).label_count) == (27, 28)


def test_a_starting_worker_prepares_the_last_project(untested, taught, api, annotator, work):
    learners.of.cache_clear()
    learners.warm_up()
    api(annotator).label(taught[39], "red")
    work()
    assert (len(head(untested).centres), registry.live(untested).label_count) == (24, 25)


def test_vectors_that_are_fetched_as_needed_give_the_same_fit(untested, taught, monkeypatch):
    monkeypatch.setattr("inference.vectors.MOST_NUMBERS", 0)
    again = learners.Learner("fast").learn(untested, training_examples(untested, "fast"))
    assert again.weights == pytest.approx(head(untested).weights)

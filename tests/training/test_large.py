"""What a large project does differently, with its limits lowered. The answers must be the same."""

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from inference import registry, sketches, vectors
from labeling.models import Tally
from training.models import KeptTests

pytestmark = pytest.mark.either


def test_kept_counts_and_scores_follow_the_labels(
    project, labelled, api, reviewer, work, monkeypatch
):
    client = api(reviewer)

    def figures():
        return [client.get(each).json() for each in ("/api/v1/projects/sky/", "review/", "models/")]

    def relabel(side, key, limit):
        monkeypatch.setattr("labeling.progress.MANY_IMAGES", limit)
        monkeypatch.setattr("training.judging.bench.MANY_LABELS", limit)
        client.label(
            next(e for e in labelled if e.side == side and "red" in e.path), key, review=True
        )
        work()

    before = figures()
    relabel("test", "green", 10)
    relabel("test", "blue", 10)
    kept = figures()
    assert Tally.objects.all().delete()[0] == KeptTests.objects.all().delete()[0] == 1
    assert kept == figures() != before
    relabel("train", "blue", 10)
    relabel("train", "red", 1000)
    assert not (Tally.objects.exists() or KeptTests.objects.exists())


def test_scores_come_from_a_sample_of_very_many_test_labels(labelled, api, reviewer, monkeypatch):
    monkeypatch.setattr("training.judging.bench.MOST_SCORED", 7)
    assert api(reviewer).get("models/").json()[0]["accuracy"]["count"] == 7


@pytest.mark.parametrize("few", [0, 1000])
def test_filters_find_the_same_by_either_road(labelled, api, reviewer, monkeypatch, few):
    monkeypatch.setattr("labeling.browse.filters.FEW", few)
    monkeypatch.setattr("inference.similar.FEW", few)
    monkeypatch.setattr("inference.similar.CHUNK", 7)
    monkeypatch.setattr("inference.similar.FIRST_CHUNK", 3)
    client, reds = api(reviewer), [each for each in labelled if "red" in each.path]
    assert client.ids(label="red") == client.ids(name="RED/") == [each.pk for each in reds]
    training = [each.pk for each in reds if each.side == "train"]
    alike = client.ids(like=training[0])
    assert alike[0] == training[0] and set(alike[: len(training)]) == set(training)


def test_sketches_are_the_same_from_rows_files_and_stale_files(project, labelled, monkeypatch):
    monkeypatch.setattr(sketches, "SPAN", 16)

    def read():
        sketches._memory.cache_clear()
        ids, distances = sketches.distances(project, np.ones(vectors.SKETCH))
        return dict(zip(ids.tolist(), distances.tolist(), strict=True))

    from_rows = read()
    assert list(from_rows) == list(project.vectors.order_by("pk").values_list("image", flat=True))
    folder = f"{project.folder}/sketches"
    first, second, *_ = (f"{folder}/{name}" for name in default_storage.listdir(folder)[1])
    assert read() == from_rows
    default_storage.save(first, ContentFile(registry.read(second)))
    assert read() == from_rows

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError

from benchmarks.site import read_csv
from inference import lessons, registry
from inference.models import Vector
from labeling import files
from labeling.files import Rendition
from tests.pictures import colour_of, coloured, jpeg, write


@pytest.fixture
def client(api, annotator):
    return api(annotator)


@pytest.fixture
def sides(add_images):
    images = add_images(60)
    return [[image for image in images if image.side == side] for side in ("train", "test")]


def teach(client, images, **more):
    for image in images:
        client.label(image, colour_of(image.path), **more)


def test_two_labels_bring_suggestions_for_all_and_for_new_uploads(
    untested, client, work, add_images
):
    images = add_images(12)
    teach(client, images[:1])
    work()
    assert not untested.suggestions.exists()
    assert "two classes" in client.get("model/").json()["waiting_for"]
    teach(client, images[1:2])
    work()
    assert untested.suggestions.count() == 12
    new = add_images(2, start=12)
    work()
    assert [image.suggestion.label.key for image in new] == ["red", "green"]
    assert all(0.5 < image.suggestion.confidence <= 1 for image in new)


def test_a_new_class_is_learnt_and_vectors_are_computed_once(untested, client, work, add_images):
    images = add_images(12)
    teach(client, images[:2])
    work()
    vectors = set(Vector.objects.values_list("pk"))
    teach(client, images[2:3])
    work()
    assert all(s.label.key == colour_of(s.image.path) for s in untested.suggestions.all())
    assert set(Vector.objects.values_list("pk")) == vectors


def test_the_test_side_is_scored_and_never_learnt_from(project, client, work, sides):
    train, test = sides
    teach(client, train[:9])
    work()
    before = registry.in_charge(project)
    assert client.get("model/").json()["score"] is None
    teach(client, test[:4])
    client.label(test[4], "red" if colour_of(test[4].path) != "red" else "blue")
    teach(client, test[5:8], shown={"label": "red"})
    work()
    assert registry.in_charge(project).file == before.file
    assert set(lessons.unpack(before.trained_on)) == {image.pk for image in train[:9]}
    score = client.get("model/").json()["score"]
    assert (score["accuracy"], score["count"]) == (0.8, 5)
    assert score["low"] < 0.4 and 0.8 < score["high"] < 1
    assert "to measure its accuracy: 5 so far" in client.get("/projects/sky/").text


def test_labels_on_test_images_alone_explain_the_wait(client, work, sides):
    teach(client, sides[1])
    work()
    assert "Labels on test images don't count" in client.get("model/").json()["waiting_for"]


def test_blind_images_carry_no_suggestion(client, work, sides):
    teach(client, sides[0][:6])
    work()
    offered = client.next(100)
    assert {image["id"] for image in offered if image["blind"]} == {image.pk for image in sides[1]}
    assert all((image["suggestion"] is None) == image["blind"] for image in offered)


def test_the_queue_leads_with_what_the_model_has_not_seen(untested, client, work, add_images):
    teach(client, add_images(30)[:2])
    work()
    (first,) = client.next()
    assert colour_of(first["path"]) == "blue" and first["reason"] != "random"


def test_old_live_models_are_pruned_with_their_files(untested, client, work, add_images):
    for image in add_images(10):
        teach(client, [image])
        work()
    assert registry.in_charge(untested).number == 9
    assert untested.model_versions.count() == registry.KEPT_VERSIONS
    assert len(default_storage.listdir(f"{untested.folder}/models")[1]) == registry.KEPT_VERSIONS


def test_a_lost_file_is_named_and_holds_back_no_other(untested, client, work, add_images):
    images = add_images(5)
    default_storage.delete(files.stored_name(untested, images[4].sha256, Rendition.ORIGINAL))
    teach(client, images[:2])
    work()
    assert untested.suggestions.count() == 4
    assert images[4].path in client.get("model/").json()["problem"]


@pytest.mark.usefixtures("tiny_backbone")
def test_train_and_predict_without_a_site(untested, command, tmp_path):
    command("ingest", "sky", write(tmp_path / "old", coloured(9)), "--labels", "folders")
    with pytest.raises(CommandError, match="no model yet"):
        command("predict", "sky", tmp_path / "old")
    assert "learnt from 9 labels" in command("train", "sky", "--promote")[1]
    assert "Model 1 " in command("train", "sky")[1]
    assert untested.suggestions.count() == 9
    new = write(tmp_path / "new", {"a/积云.jpg": jpeg(50, "blue"), "bad.jpg": b"", "c": jpeg(51)})
    out, err, code = command("predict", "sky", new)
    assert [(row["path"], row["label"]) for row in read_csv(out)] == [
        ("a/积云.jpg", "blue"),
        ("c", "red"),
    ]
    assert code == 1 and "bad.jpg: The file is empty" in err
    assert untested.images.count() == 9


def test_train_says_when_there_is_too_little(image, command):
    with pytest.raises(CommandError, match="two classes"):
        command("train", "sky")

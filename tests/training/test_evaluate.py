"""Evaluating a model by command, API and page."""

import json
from xml.etree import ElementTree

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from sklearn import metrics

from benchmarks.site import read_csv
from inference import lessons, registry
from tests.frames import create_frames, get_colour, label_by_directory
from tests.models import add_poor_model
from tests.pictures import COLOURS, coloured, jpeg, write, zipped

TRAINING_FILES = coloured(18)
# Three files show another colour than their directory says. No test file is labelled blue.
TEST_FILES = {
    path: each for path, each in coloured(18, start=100).items() if "blue" not in path
} | {
    "red/wrong-1.jpg": jpeg(201, "green"),
    "red/wrong-2.jpg": jpeg(202, "blue"),
    "green/wrong-3.jpg": jpeg(203, "red"),
}


@pytest.fixture
def data_set(project, command, tmp_path, tiny_backbone):
    """The directory of a data set with train/ and test/, ingested and trained on."""
    write(tmp_path / "set/train", TRAINING_FILES)
    write(tmp_path / "set/test", TEST_FILES)
    command("ingest", "sky", tmp_path / "set", "--labels", "folders")
    command("train", "sky")
    return tmp_path / "set"


@pytest.fixture
def two_cameras(project, add, work):
    """Cameras on separate days. The labels of `swapped` give red frames as green and vice versa."""
    add(create_frames(8), source=project.sources.create(name="plain"))
    swap = {"red": "green", "green": "red", "blue": "blue"}
    files = create_frames(6, first_day=10)
    renamed = {f"{swap[get_colour(p)]}/{p.partition('/')[2]}": each for p, each in files.items()}
    add(renamed, source=project.sources.create(name="swapped"))
    label_by_directory(project)
    work()


def evaluate(command, *arguments):
    return json.loads(command("evaluate", "sky", *arguments)[0])


@pytest.mark.parametrize("threshold", [None, 0.001])
def test_evaluate_equals_scikit_learn_on_predictions(project, data_set, command, threshold):
    project.classes.filter(key="red").update(threshold=threshold)
    rows = read_csv(command("predict", "sky", data_set / "test")[0])
    truth, guesses = [get_colour(row["path"]) for row in rows], [row["label"] for row in rows]

    for result in (evaluate(command), evaluate(command, data_set / "test", "--labels", "folders")):
        matrix = metrics.confusion_matrix(truth, guesses, labels=result["classes"])
        assert result["count"] == len(TEST_FILES)
        assert result["accuracy"] == pytest.approx(metrics.accuracy_score(truth, guesses))
        assert result["macro_f1"] == pytest.approx(
            metrics.f1_score(truth, guesses, average="macro")
        )
        assert result["confusion_matrix"] == matrix.tolist()


def test_no_image_of_test_directory_is_trained_on(project, data_set):
    trained = lessons.unpack(registry.live(project).trained_on)

    paths = project.images.filter(pk__in=trained).values_list("path", flat=True)
    assert set(paths) == {f"train/{path}" for path in TRAINING_FILES}


@pytest.mark.either
def test_api_gives_what_command_prints(data_set, command, api, reviewer):
    client, address = api(reviewer), "models/live/evaluation/"

    assert client.get(address).json() == evaluate(command)
    for name in ("csv", "svg"):
        printed = command("evaluate", "sky", "--format", name)[0]
        assert client.download(f"{address}?format={name}").decode() == printed


def test_matrix_files_hold_the_counts(project, data_set, command):
    project.classes.filter(key="red").update(name="<red> & more\uffff")
    matrix = evaluate(command)["confusion_matrix"]

    rows = read_csv(command("evaluate", "sky", "--format", "csv")[0])
    svg = ElementTree.fromstring(command("evaluate", "sky", "--format", "svg")[0])

    assert [[int(row[key]) for key in COLOURS] for row in rows] == matrix
    texts = [each.text for each in svg.iter("{http://www.w3.org/2000/svg}text")]
    assert [int(each) for each in texts if each.isdigit()] == [n for row in matrix for n in row]
    assert "<red> & more\ufffd" in texts


def test_training_images_give_provisional_score(data_set, command):
    result = evaluate(command, data_set / "train", "--labels", "folders")

    assert result["provisional"]
    assert "near-duplicate among the training images: 18." in result["notes"][0]


def test_unlabelled_and_damaged_files_are_reported(project, data_set, command, tmp_path):
    directory = write(tmp_path / "new", coloured(4, start=300) | {"red/bad.jpg": b"\xff\xd8\xff"})
    (table := tmp_path / "labels.csv").write_text("file,class\n0300.jpg,red\n0301.jpg,blue\n")
    image_count = project.images.count()

    output, messages, exit_code = command("evaluate", "sky", directory, "--labels", table)

    assert (json.loads(output)["count"], json.loads(output)["accuracy"]) == (2, 0.5)
    assert "no single label, and aren't scored: 2." in messages
    assert "refused: red/bad.jpg" in messages
    assert (exit_code, project.images.count()) == (1, image_count)


def test_unknown_class_is_refused(data_set, command, tmp_path):
    directory = write(tmp_path / "new", {"pink/a.jpg": jpeg(300)})

    with pytest.raises(CommandError, match=r"“pink”.*--map"):
        command("evaluate", "sky", directory, "--labels", "folders")


def test_model_option_scores_labels_that_no_worker_has_answered(project, data_set, command):
    version = add_poor_model(project)

    result = evaluate(command, "--model", version.number)

    assert (result["model"], result["count"]) == (str(version.number), len(TEST_FILES))
    assert result["accuracy"] < 0.3


def test_uploaded_archive_is_scored_and_not_kept(
    project, data_set, command, api, reviewer, work, settings
):
    client, archive = api(reviewer), SimpleUploadedFile("test.zip", zipped(TEST_FILES))
    started = client.post("models/live/evaluation/", {"files": archive}, "multipart").json()

    work()

    expected = evaluate(command, data_set / "test", "--labels", "folders")
    result = client.get(f"evaluations/{started['id']}/").json()["result"]
    assert all(result[key] == expected[key] for key in ("confusion_matrix", "accuracy_interval"))
    assert "<svg" in client.get(f"/projects/sky/evaluations/{started['id']}/").text
    assert project.exposures.filter(user=reviewer).count() == len(TEST_FILES)
    assert list((settings.MEDIA_ROOT / project.folder / "evaluations").iterdir()) == []


def test_failed_evaluation_says_why_on_its_page(data_set, api, reviewer, work):
    form = {"archive": SimpleUploadedFile("test.zip", zipped({"pink/a.jpg": jpeg(300)}))}
    address = api(reviewer).post("/projects/sky/models/live/evaluate/", form, "multipart").url

    work()

    assert "classes of the project: “pink”" in api(reviewer).get(address).text


@pytest.mark.either
def test_live_model_is_scored_without_held_out_source(
    project, two_cameras, command, api, reviewer, work
):
    live = registry.live(project)

    result = evaluate(command, "--hold-out", "swapped")
    started = api(reviewer).post("models/live/evaluation/", {"hold_out": "swapped"}).json()
    work()

    assert (result["count"], result["provisional"]) == (18, False)
    assert result["accuracy"] == pytest.approx(1 / 3)
    assert api(reviewer).get(f"evaluations/{started['id']}/").json()["result"] == result
    assert registry.live(project) == live


def test_train_reports_held_out_score_of_live_model(two_cameras, command):
    messages = command("train", "sky", "--hold-out", "swapped")[1]

    assert "Accuracy 0.333" in messages
    assert "on 18 labels of the held-out source" in messages


def test_recipe_model_cannot_hold_out_source_that_it_learnt(project, two_cameras, command):
    version = add_poor_model(project)

    with pytest.raises(CommandError, match="wasn't trained with “swapped” held out"):
        command("evaluate", "sky", "--model", version.number, "--hold-out", "swapped")

"""Which test labels the headline score counts, and when it is only provisional."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from inference import errands
from labeling.splits.supplied import SplitRule
from tests.frames import create_frames, find_shared_days, label_by_directory
from tests.models import add_poor_model
from tests.pictures import jpeg
from training.examples import training_examples

FOLDERS = SplitRule("folders")


@pytest.fixture
def get_score(project, api, admin, work):
    """Label every image, let the workers finish, and return the project's score."""

    def get(images=None):
        label_by_directory(project, images)
        work()
        return api(admin).get("model/").json()["score"]

    return get


def has_headline(client):
    return 'class="figure"' in client.get("/projects/sky/").text


@pytest.mark.either
def test_hour_groups_are_left_out_once_there_are_five_test_days(
    project, add, get_score, api, admin
):
    add(create_frames(2, hours=range(8, 17)))
    add(create_frames(30, first_day=2))
    shared = project.images.filter(side="test", day__in=find_shared_days(project)).count()

    score = get_score()

    assert shared > 0
    assert score["count"] == project.images.filter(side="test").count() - shared
    assert not score["provisional"]
    assert score["notes"][0].endswith(f"in training: {shared}.")
    assert has_headline(api(admin))


def test_frames_within_30_minutes_of_training_are_left_out(project, add, get_score):
    # Each day's first and last frames are 10 minutes from its boundary at 06:00.
    add(create_frames(30, hours=(6 + 1 / 6, 12, 15, 18, 30 - 1 / 6)))
    training_times = list(project.images.filter(side="train").values_list("time", flat=True))
    far = [
        time
        for time in project.images.filter(side="test").values_list("time", flat=True)
        if min(abs(time - each) for each in training_times).total_seconds() > 1800
    ]

    assert get_score()["count"] == len(far) < project.images.filter(side="test").count()


def test_project_of_few_days_has_same_day_score(project, add, get_score, api, admin):
    add(create_frames(4, hours=range(7, 22)))

    score = get_score()

    assert score["provisional"]
    assert score["count"] == project.images.filter(side="test").count()
    assert "add images from about 25 more days" in " ".join(score["notes"])
    assert "Provisional same-day score" in api(admin).get("/projects/sky/").text
    assert not has_headline(api(admin))
    assert 'class="figure"' not in api(admin).get("/projects/sky/models/live/").text


def test_provisional_score_allows_no_auto_accept_round(project, add, get_score, api, admin):
    add(create_frames(4, hours=range(7, 22)))
    get_score()

    reply = api(admin).post("auto-accept/", {})

    assert reply.status_code == 400
    assert "More labels on these days won't give that" in reply.json()["detail"]


@pytest.mark.either
def test_times_from_later_pattern_make_score_provisional(project, add, get_score, api, admin):
    source = project.sources.create(name="roof")
    colours = ("red", "green", "blue")
    files = {
        f"{colours[hour % 3]}/{day:02}0324_{hour:02}h.jpg": jpeg(
            100 * day + hour, colours[hour % 3]
        )
        for day in range(1, 7)
        for hour in range(8, 20)
    }
    add(files, source=source)
    assert not get_score()["provisional"]

    api(admin).patch(f"sources/{source.pk}/", {"time_pattern": "%d%m%y_%Hh"})

    assert get_score([])["provisional"]


def test_supplied_split_that_shares_days_is_scored_whole(project, add, get_score):
    files = create_frames(3, prefix="train/") | create_frames(8, first_day=1, prefix="test/")
    add(files, split_rule=FOLDERS)

    score = get_score()

    assert (score["count"], score["provisional"]) == (24, True)
    assert "both test and training images: 2." in score["notes"][0]


def test_three_labels_show_no_figure(project, add_images, get_score, api, admin):
    images = add_images(45)
    tests = [each for each in images if each.side == "test"]

    score = get_score([each for each in images if each not in tests[3:]])

    assert "needed for a final score: 7." in score["notes"][0]
    assert "too few blind test labels" in api(admin).get("/projects/sky/").text


def test_common_class_without_test_image_is_named(project, add, get_score):
    tests = create_frames(8, hours=(9, 12), first_day=12, prefix="test/")
    add(create_frames(12, hours=range(9, 15), prefix="train/") | tests, split_rule=FOLDERS)

    score = get_score()

    assert score["provisional"]
    assert score["notes"] == ["These classes have no test image: blue."]


def test_labels_concentrated_on_one_day_give_no_headline(project, add, get_score):
    tests = create_frames(1, hours=range(7, 29), first_day=3, prefix="test/")
    tests |= create_frames(5, hours=[12], first_day=5, prefix="test/")
    add(create_frames(2, prefix="train/") | tests, split_rule=FOLDERS)

    score = get_score()

    assert score["provisional"]
    assert "one or two days" in score["notes"][0]


def test_calibration_leaves_out_whole_days_of_hour_groups(project, add, get_score):
    add(create_frames(3, hours=range(8, 17)))
    add(create_frames(5, first_day=3))
    get_score()

    examples = training_examples(project, "fast")

    training_days = project.images.filter(side="train").values("day").distinct()
    assert len(set(examples.groups)) == training_days.count()


def test_score_follows_thresholds(project, labelled, api, admin, work):
    client = api(admin)
    client.put(f"classes/{project.classes.get(key='red').pk}/threshold/", {"threshold": 0.001})
    work()
    rows = project.images.filter(side="test").values_list("verdict__label", "suggestion__label")
    expected = sum(label == suggestion for label, suggestion in rows) / len(rows)

    assert expected < 0.9
    assert client.get("model/").json()["score"]["accuracy"] == pytest.approx(expected)
    assert client.get("models/live/").json()["test"]["accuracy"]["value"] == pytest.approx(expected)


def test_model_page_notes_label_that_was_changed_since(project, labelled, api, reviewer, work):
    version, client = add_poor_model(project), api(reviewer)
    work()
    mistake = client.get(f"models/{version.number}/").json()["test"]["mistakes"][0]

    client.label(project.images.get(pk=mistake["image"]), "blue", review=True)

    page = client.get(f"/projects/sky/models/{version.number}/").text
    assert "They are scored as they were before." in page
    assert "Since changed to blue" in page


def test_predicting_copy_of_test_image_unblinds_it(
    project, trained, api, annotator, work, monkeypatch
):
    wait_for = errands._wait_for
    monkeypatch.setattr(errands, "_wait_for", lambda *arguments: work() or wait_for(*arguments))
    image, client = project.images.filter(side="test", state="open").first(), api(annotator)
    file = SimpleUploadedFile("copy.jpg", client.download(f"images/{image.pk}/original/"))

    assert client.post("predict/", {"files": file}, "multipart").status_code == 200
    client.label(image, "red")

    assert not project.verdicts.get(image=image).blind

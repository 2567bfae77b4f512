"""Which labels count as blind, and what is withheld until they are given."""

import pytest
from django.core.management import CommandError

from labeling.models import Verdict
from labeling.queue import suggestions
from labeling.splits.supplied import SplitRule
from tests.frames import create_frames
from tests.pictures import jpeg
from training.scoring_sets import load_test_set

DAY = {"since": "2024-03-02T00:00Z", "until": "2024-03-02T23:59Z"}


@pytest.fixture
def source(project):
    return project.sources.create(name="roof", stale_minutes=10**8)


@pytest.fixture
def test_frames(project, source, add):
    """Three unlabelled test frames of 2 March, after three training frames of the day before."""
    files = create_frames(1, prefix="train/") | create_frames(1, first_day=1, prefix="test/")
    add(files, source=source, split_rule=SplitRule("folders"))
    return list(project.images.filter(side="test").order_by("time"))


@pytest.fixture
def predicted_frames(project, test_frames):
    ids = project.images.values_list("pk", flat=True)
    suggestions.store(project, 1, [suggestions.Prediction(pk, [("red", 0.9)]) for pk in ids])
    return test_frames


def is_blind(image):
    return Verdict.objects.get(image=image).blind


def test_range_label_is_not_blind_without_suggestions(api, reviewer, source, test_frames):
    api(reviewer).post(f"sources/{source.pk}/frames/", DAY | {"label": "red"})

    assert [is_blind(each) for each in test_frames] == [False] * 3


@pytest.mark.either
def test_label_after_listing_predictions_is_not_blind(api, reviewer, source, predicted_frames):
    api(reviewer).get(f"sources/{source.pk}/frames/", DAY)

    api(reviewer).label(predicted_frames[0], "red")

    assert not is_blind(predicted_frames[0])


def test_label_by_another_person_stays_blind(api, reviewer, annotator, source, predicted_frames):
    api(reviewer).get(f"sources/{source.pk}/frames/", DAY)

    api(annotator).label(predicted_frames[0], "red")

    assert is_blind(predicted_frames[0])


def test_hidden_predictions_keep_labels_blind(api, reviewer, source, predicted_frames):
    query = DAY | {"hide_test_predictions": True}
    frames = api(reviewer).get(f"sources/{source.pk}/frames/", query).json()

    api(reviewer).label(predicted_frames[0], "red")

    assert {(e["label"], e["confidence"], e["hidden"]) for e in frames} == {(None, 0, True)}
    assert is_blind(predicted_frames[0])


@pytest.mark.parametrize(
    "address", ["sources/{}/now/", "/projects/sky/stations/", "/projects/sky/stations/{}/"]
)
def test_current_state_exposes_only_newest_frame(api, reviewer, source, predicted_frames, address):
    assert api(reviewer).get(address.format(source.pk)).status_code == 200

    for frame in predicted_frames:
        api(reviewer).label(frame, "red")

    assert [is_blind(each) for each in predicted_frames] == [True, True, False]


def test_charts_and_exports_keep_labels_blind(api, reviewer, source, predicted_frames):
    for address in (f"sources/{source.pk}/charts/timeline/", "export/"):
        api(reviewer).download(address)

    api(reviewer).label(predicted_frames[0], "red")

    assert is_blind(predicted_frames[0])


def test_grid_decision_without_prediction_is_blind(api, annotator, reviewer, test_frames):
    api(annotator).answer(test_frames[0], "ask")

    api(reviewer).label(test_frames[0], "red", review=True, bulk=True)

    assert is_blind(test_frames[0])


def test_agreeing_with_visible_label_does_not_make_it_blind(api, annotator, reviewer, test_frames):
    first = api(annotator).label(test_frames[0], "red", shown={"label": "red"})

    api(reviewer).label(test_frames[0], "red", as_of=first["id"])

    assert not is_blind(test_frames[0])


@pytest.mark.parametrize("page", ["images/{}/", "images/?split=test"])
def test_pages_withhold_path_until_answered(api, annotator, test_frames, page):
    client, frame = api(annotator), test_frames[0]
    address = f"/projects/sky/{page.format(frame.pk)}"
    before = client.get(address).text

    client.label(frame, "red")

    assert frame.path not in before
    assert "09:00:00 UTC" not in before
    assert frame.path in client.get(address).text


def test_api_keeps_path_of_blind_image(api, annotator, test_frames):
    card = api(annotator).get(f"images/{test_frames[0].pk}/").json()["image"]

    assert (card["path"], card["hides_path"]) == (test_frames[0].path, True)


@pytest.mark.parametrize("page", ["review", "images"])
def test_review_of_predictions_counts_test_images(api, reviewer, predicted_frames, page):
    query = "reason=prediction&suggestion=blue&source=roof&since=2024-03-02T10:00"

    text = api(reviewer).get(f"/projects/sky/{page}/?{query}").text

    assert "of this source and period: 2." in text
    assert "/label/?split=test&amp;source=roof&amp;since=2024-03-02T10" in text


@pytest.mark.either
def test_queue_leases_only_matching_test_images(api, reviewer, annotator, predicted_frames):
    address = "next/?split=test&source=roof&since=2024-03-02T10:00"

    first = api(reviewer).post(address, {"count": 1}).json()["images"]
    rest = api(annotator).post(address, {"count": 9}).json()["images"]

    assert [each["id"] for each in first + rest] == [each.pk for each in predicted_frames[1:]]
    assert [each["suggestion"] for each in first + rest] == [None, None]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("path,label,confidence\na.jpg,red,0.22\n", []),
        ("Path;Label;Confidence;Notes\na.jpg;red;0,22;\n", []),
        ('[{"path": "a.jpg", "label": "red", "confidence": 0.22}]', []),
        ("path,suggestion\na.jpg,red\n", ["--label-column", "suggestion"]),
    ],
)
def test_predictions_need_as_labels(project, add, command, tmp_path, table, options):
    add({"a.jpg": jpeg(1)})
    (file := tmp_path / "predictions").write_text(table)

    with pytest.raises(CommandError, match="--as-labels"):
        command("labels", "sky", file, *options)
    assert not project.verdicts.exists()

    command("labels", "sky", file, *options, "--as-labels")
    assert project.verdicts.get().label.key == "red"


def test_own_column_beside_predictions_imports_freely(project, add, command, tmp_path):
    add({"a.jpg": jpeg(1)})
    (file := tmp_path / "t.csv").write_text("path,label,confidence,checked\na.jpg,red,0.2,blue\n")

    command("labels", "sky", file, "--label-column", "checked")

    assert project.verdicts.get().label.key == "blue"


def test_import_page_asks_whether_predictions_were_checked(project, add, api, admin, bring):
    add({"a.jpg": jpeg(1)})
    item = bring("labels", b"path,label,confidence\na.jpg,red,0.22\n")
    page = f"/projects/sky/{item['address']}"
    assert 'id="as-labels"' in api(admin).get(page).text

    api(admin).post(page, {"as_labels": ["false", "true"], "apply": ""}, "multipart")

    assert bring.finish(item["address"])["tally"] == {"added": 1}


def test_range_label_leaves_earlier_blind_label_in_the_score(
    project, api, annotator, reviewer, source, test_frames
):
    api(annotator).label(test_frames[0], "blue")

    api(reviewer).post(f"sources/{source.pk}/frames/", DAY | {"label": "red"})

    tests = load_test_set(project)
    assert (tests.labels, tests.relabelled_ids) == (["blue"], [test_frames[0].pk])


def test_untimed_test_images_are_not_leased_class_by_class(project, add, api, annotator):
    add({f"test/{n // 6}/{n}.jpg": jpeg(n) for n in range(18)}, split_rule=SplitRule("folders"))

    paths = [
        e["path"] for e in api(annotator).post("next/?split=test", {"count": 6}).json()["images"]
    ]

    assert len({path.split("/")[1] for path in paths}) > 1

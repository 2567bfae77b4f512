"""Models' reports, their thresholds, and who is in charge."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from inference import registry
from labeling.class_changes import merge_class, restore_class
from labeling.classes import ClassFinder
from labeling.exchange.attaching import import_labels
from tests import pictures
from tests.models import add_model, add_poor_model
from training.judging.scorecards import card_of


@pytest.fixture
def boss(api, admin):
    return api(admin)


def suggested(project):
    """By true colour, and the models that made the suggestions."""
    rows = project.suggestions.values_list("image__path", "label__key", "model_number")
    assert len(rows) == project.images.count()
    return {(pictures.colour_of(path), key) for path, key, _ in rows}, {row[2] for row in rows}


RIGHT = {(key, key) for key in pictures.COLOURS}
SWAPPED = {("red", "green"), ("green", "red"), ("blue", "blue")}


def test_the_report_counts_the_test_images_and_its_cells_open_them(project, labelled, boss, work):
    project.images.filter(path__startswith="blue").update(source=project.sources.create(name="b"))
    version = add_poor_model(project)
    work()
    tests = project.images.filter(side="test")
    counts = Counter(pictures.colour_of(each.path) for each in tests)
    report = boss.get(f"models/{version.number}/").json()["test"]
    assert report["accuracy"]["value"] == pytest.approx(counts["blue"] / len(tests))
    assert report["macro_f1"]["value"] == pytest.approx(1 / 3)
    red, green, blue = report["classes"]
    assert (red["confusion"], green["confusion"]) == (
        [0, counts["red"], 0],
        [counts["green"], 0, 0],
    )
    assert [blue[name]["value"] for name in ("precision", "recall", "false_alarm_rate")] == [
        1,
        1,
        0,
    ]
    assert red["false_alarm_rate"]["value"] == counts["green"] / (len(tests) - counts["red"])
    assert {e["name"]: e["accuracy"]["value"] for e in report["sources"]} == {None: 0, "b": 1}
    assert report["calibration_error"] > 0.4
    confidences = [each["confidence"] for each in report["mistakes"]]
    assert confidences == sorted(confidences, reverse=True)

    cell = boss.get(
        f"models/{version.number}/images/", {"label": "RED", "predicted": "green"}
    ).json()
    assert {e["image"] for e in cell["images"]} == {
        e.pk for e in tests.filter(path__startswith="red")
    }
    assert (
        boss.get(f"models/{version.number}/images/").json()["count"] == len(tests) - counts["blue"]
    )

    live, poor = boss.get("models/").json()
    assert live["in_charge"] and live["accuracy"]["count"] == poor["accuracy"]["count"] == len(
        tests
    )
    assert live["images_per_second"] > 0 and poor["challenge"]["won"] is False

    finder = ClassFinder(project)
    merge_class(label=finder.find("green"), into=finder.find("red"))
    assert boss.get(f"models/{version.number}/").json()["test"]["accuracy"]["value"] == 1


def test_an_override_holds_until_a_newer_model_beats_it_and_rolls_back(
    project, labelled, boss, work, add_images
):
    equal, poor = add_model(project), add_poor_model(project)
    assert "hasn't yet been shown" in boss.post(f"models/{poor.number}/promote/").json()["detail"]
    work()
    live = registry.in_charge(project)
    assert live.is_live and boss.post("models/roll-back/").status_code == 400

    boss.post(f"models/{poor.number}/promote/")
    add_images(3, start=100)
    work()
    assert suggested(project) == (SWAPPED, {poor.number})
    assert boss.get("model/").json()["score"]["accuracy"] < 0.6
    assert boss.delete(f"models/{poor.number}/").status_code == 400

    better = add_model(project, penalty=2.0)
    work()
    assert suggested(project) == (RIGHT, {better.number})

    assert boss.post("models/roll-back/").json()["number"] == poor.number
    work()
    assert suggested(project) == (SWAPPED, {poor.number})
    boss.post("models/live/promote/")
    work()
    assert suggested(project) == (RIGHT, {live.number})
    reasons = [each["reason"] for each in boss.get("models/history/").json()]
    assert reasons == ["chosen", "rolled-back", "better", "chosen"]

    assert boss.delete(f"models/{better.number}/").status_code == 204
    assert boss.get(f"models/{better.number}/").status_code == 404
    assert add_model(project).number == better.number + 1 > equal.number


def test_the_live_model_takes_charge_again_once_it_is_the_better(project, add_images, work):
    images, finder = add_images(90), ClassFinder(project)
    poor = add_poor_model(project)
    work()
    assert suggested(project) == (SWAPPED, {poor.number})
    for side in ("train", "test"):
        assert registry.in_charge(project) == poor
        labels = [(e.pk, finder.find(pictures.colour_of(e.path))) for e in images if e.side == side]
        import_labels(project=project, labels=labels)
        work()
    assert suggested(project) == (RIGHT, {registry.live(project).number})


@pytest.mark.parametrize("recipe_in_charge", [False, True])
def test_a_threshold_decides_what_is_suggested(project, labelled, boss, work, recipe_in_charge):
    if recipe_in_charge:
        version = add_model(project)
        work()
        boss.post(f"models/{version.number}/promote/")
        work()
    address = f"classes/{project.classes.get(key='red').pk}/threshold/"
    assert boss.put(address, {"threshold": 1}).status_code == 400
    for threshold, expected in [
        (0.001, {(key, "red") for key in pictures.COLOURS}),
        (0.999, None),
        (None, RIGHT),
    ]:
        assert boss.put(address, {"threshold": threshold}).json()["threshold"] == threshold
        work()
        found = suggested(project)[0]
        assert found == expected if expected else "red" not in {key for _, key in found}


def test_the_outlook_is_in_images_a_day(project, labelled, boss):
    red = project.classes.get(key="red")
    assert not boss.get(f"classes/{red.pk}/threshold/").json()["per_day"]
    for n, image in enumerate(labelled):
        image.captured_at = datetime(2024, 5, 1, tzinfo=UTC) + timedelta(hours=n)
        image.save()
    outlook = boss.put(f"classes/{red.pk}/threshold/", {"threshold": 0.001}).json()
    tests = project.images.filter(side="test")
    reds = 24 * tests.filter(path__startswith="red").count() / tests.count()
    counts = [
        [e[name] for name in ("detections", "misses", "false_alarms")] for e in outlook["outcomes"]
    ]
    assert outlook["images"] == 24 and counts[0] == pytest.approx([reds, 0, 0])
    assert counts[1] == pytest.approx([reds, 0, 24 - reds])


def test_a_recipes_suggestions_follow_a_merge_and_its_undoing(project, add_images, work):
    add_images(9)
    version, finder = add_model(project), ClassFinder(project)
    work()
    merge_class(label=finder.find("green"), into=finder.find("red"))
    work()
    assert suggested(project)[0] == {("red", "red"), ("green", "red"), ("blue", "blue")}
    restore_class(label=finder.find("green"))
    work()
    assert suggested(project) == (RIGHT, {version.number})


def test_the_outlook_is_what_is_then_suggested_with_other_thresholds_too(
    project, labelled, boss, work
):
    red, green, _ = project.classes.all()
    boss.put(f"classes/{green.pk}/threshold/", {"threshold": 0.001})
    outlook = boss.put(f"classes/{red.pk}/threshold/", {"threshold": 0.001}).json()
    work()
    others = project.suggestions.filter(image__side="test").exclude(image__path__startswith="red")
    rate = outlook["outcomes"][1]["false_alarm_rate"]["value"]
    assert rate == pytest.approx(others.filter(label=red).count() / others.count()) and rate < 1


def test_relabelling_a_models_mistakes_changes_the_verdicts_and_no_score(
    project, labelled, api, reviewer, boss, work
):
    version = add_poor_model(project)
    work()
    before = api(reviewer).get(f"models/{version.number}/").json()["test"]
    first, second, *_ = (project.images.get(pk=each["image"]) for each in before["mistakes"])
    api(reviewer).label(first, before["mistakes"][0]["predicted"], review=True)
    api(reviewer).answer(second, "unusable", review=True)
    work()
    assert project.verdicts.get(image=first).label.key == before["mistakes"][0]["predicted"]
    relabelled = api(reviewer).get(f"models/{version.number}/").json()["test"]
    assert relabelled["classes"] == before["classes"]
    assert [each["relabelled"] for each in relabelled["mistakes"][:3]] == [True, True, False]

    # Someone who has seen no model's opinion still can correct a test label.
    third = project.images.get(pk=before["mistakes"][2]["image"])
    boss.label(third, before["mistakes"][2]["predicted"], review=True)
    after = api(reviewer).get(f"models/{version.number}/").json()["test"]
    assert after["accuracy"]["value"] > before["accuracy"]["value"]


def test_a_model_that_lost_is_compared_again_only_when_the_groups_have_doubled(
    project, labelled, add_images, work
):
    version, finder = add_model(project), ClassFinder(project)
    looks = []
    for count, start in ((0, 0), (9, 100), (75, 200)):
        more = add_images(count, start)
        import_labels(
            project=project, labels=[(e.pk, finder.find(pictures.colour_of(e.path))) for e in more]
        )
        work()
        looks.append(card_of(version).challenge["duel"]["groups"])
    assert looks[0] == looks[1] <= looks[2] / 2

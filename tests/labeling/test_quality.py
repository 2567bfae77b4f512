import pytest

from labeling.models import Annotation, Image
from tests.pictures import colour_of
from tests.verdicts import labels


@pytest.fixture
def report(api, admin, work):
    def run():
        work()
        found = api(admin).get("quality/").json()
        return found | {"people": {each["username"]: each for each in found["people"]}}

    return run


@pytest.fixture
def questions(project, add_images, api, admin):
    """Twenty reviewed images, and a high rate of check questions."""
    images = add_images(20, start=100)
    api(admin).post(
        "annotations/",
        [{"image": i.pk, "label": colour_of(i.path), "review": True} for i in images],
    )
    api(admin).set(check_rate=0.5)
    return {image.pk for image in images}


def test_a_check_question_looks_like_a_test_image(trained, questions, api, annotator):
    client = api(annotator)
    blind = [image for image in client.next(30) + client.next(100) if image["blind"]]
    assert {image["id"] in questions for image in blind} == {True, False}
    own = {"id", "path", "url", "thumbnail", "full"}
    assert len({str({k: v for k, v in image.items() if k not in own}) for image in blind}) == 1
    for pk in questions:
        details = client.get(f"images/{pk}/").json()
        assert (details["image"]["label"], details["image"]["suggestion"], details["history"]) == (
            None,
            None,
            [],
        )
    assert not questions & set(client.ids(label="red"))
    held = next(image["id"] for image in blind if image["id"] in questions)
    assert client.post("practice/", {"image": held, "label": "red"}).status_code == 400


def test_check_answers_measure_the_person_and_change_no_verdict(
    project, add_images, questions, api, annotator, admin, report
):
    add_images(20)
    before, asked, client = labels(project), [], api(annotator)
    while leased := client.next():
        assert client.label(Image(pk=leased[0]["id"]), "red")["notice"] == ""
        asked += [each for each in leased if each["id"] in questions]
    assert 8 <= len(asked) == len({each["id"] for each in asked})
    assert before.items() <= labels(project).items() and len(labels(project)) == 40
    wrong = {each["id"] for each in asked if colour_of(each["path"]) != "red"}
    person = report()["people"]["annotator"]
    assert (person["images"], person["checks"]["count"]) == (20, len(asked))
    assert person["checks"]["hits"] == len(asked) - len(wrong)
    assert set(api(admin).ids(annotator="annotator", answers="failed-checks")) == wrong


def test_an_image_that_was_practised_on_is_no_check_question(add_images, questions, api, annotator):
    client = api(annotator)
    while image := client.get("practice/").json()["image"]:
        assert image["label"] is None
        lesson = client.post("practice/", {"image": image["id"], "label": colour_of(image["path"])})
        assert lesson.json()["right"]
    assert Annotation.objects.filter(origin="practice").count() == 20
    add_images(10)
    assert not questions & {image["id"] for image in client.next(10)}


def test_alpha_is_the_published_examples(project, add_images, api, member, admin, report):
    """Krippendorff 2011, "Computing Krippendorff's Alpha-Reliability", example C: 0.743."""
    for name in ("four", "five"):
        api(admin).post("classes/", {"name": name})
    keys, images = [each.key for each in project.classes.all()], add_images(12)
    table = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    for number, row in enumerate(table):
        answers = [
            {"image": i.pk, "label": keys[int(c) - 1]}
            for i, c in zip(images, row, strict=True)
            if c != "."
        ]
        api(member(f"coder{number}")).post("annotations/", answers)
    api(member("swayed")).label(images[0], "blue", shown={"label": "blue"})
    found = report()
    assert found["agreement"] == {
        "alpha": pytest.approx(0.743, abs=0.001),
        "images": 11,
        "answers": 40,
    }
    assert len(api(admin).ids(answers="paired")) == 11
    assert found["confusions"][0]["images"] == 2
    for each in found["confusions"]:
        assert len(api(admin).ids(confused=each["first"], rival=each["second"])) == each["images"]


def test_sway_compares_images_of_equal_confidence(untested, trained, api, annotator, admin, report):
    """Shown mostly hard images and blind mostly easy ones, the plain shares are both a half."""
    cases = [(0.3, True, 2, 6), (0.3, False, 0, 2), (0.9, True, 2, 2), (0.9, False, 4, 6)]
    images = iter(trained)
    for confidence, shown, agreeing, count in cases:
        for number in range(count):
            image = next(images)
            untested.suggestions.filter(image=image).update(confidence=confidence)
            guess = colour_of(image.path)
            label = guess if number < agreeing else "blue" if guess == "red" else "red"
            api(annotator).label(
                image, label, shown={"label": guess} if shown else None, seconds=number
            )
    person = report()["people"]["annotator"]
    assert person["shown"] == person["blind"] == {"value": 0.5, "hits": 4, "count": 8}
    assert person["sway"] == pytest.approx(1 / 3)
    assert (person["median_seconds"], person["timed"]) == (1.5, 16)
    assert len(api(admin).ids(annotator="annotator", answers="unshown")) == 8
    assert "+33" in api(admin).get("/projects/sky/quality/").text

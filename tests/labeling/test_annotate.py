import pytest

from labeling.models import Annotation, Verdict
from labeling.projects import create_project
from tests.verdicts import verdict

pytestmark = pytest.mark.either


def test_a_label_becomes_the_verdict_and_leaves_the_queue(api, annotator, image):
    api(annotator).label(image, "RED", seconds=1.5)
    assert verdict(image) == ("red", "single", True)
    assert not image.slots.exists()
    assert image.annotations.values_list("user", "seconds").get() == (annotator.pk, 1.5)


def test_the_suggestion_on_screen_is_recorded(api, annotator, image):
    api(annotator).label(image, "red", shown={"label": "blue", "confidence": 0.7})
    assert image.annotations.values_list("shown_label__key", "shown_confidence").get() == (
        "blue",
        0.7,
    )
    assert verdict(image) == ("red", "single", False)


def test_sending_again_is_harmless_even_after_a_correction(api, annotator, image):
    client = api(annotator)
    first = client.label(image, "red", client_id="one")
    client.label(image, "blue", client_id="two")
    assert client.label(image, "red", client_id="one") == first
    assert verdict(image) == ("blue", "single", True)
    assert image.annotations.count() == 2


def test_an_old_client_id_on_a_new_answer_is_refused(api, annotator, image):
    api(annotator).label(image, "red", client_id="one")
    reused = {"image": image.pk, "label": "blue", "client_id": "one"}
    assert "another answer" in api(annotator).post("annotations/", reused).json()["detail"]


def test_people_who_agree_or_differ(api, member, image):
    api(member("a")).label(image, "red")
    api(member("b")).label(image, "red")
    assert verdict(image) == ("red", "consensus", True)
    api(member("c")).label(image, "blue")
    assert verdict(image) == "review"


@pytest.mark.parametrize(
    ("kind", "state"), [("skip", "skipped"), ("unusable", "unusable"), ("ask", "review")]
)
def test_answers_that_are_no_label(project, api, annotator, image, kind, state):
    api(annotator).answer(image, kind)
    assert verdict(image) == state
    assert api(annotator).get("").json()["states"]["labelled"] == 0


def test_a_list_is_saved_whole_or_not_at_all(api, annotator, add_images):
    answers = [{"image": image.pk, "label": "red"} for image in add_images(3)]
    spoilt = api(annotator).post("annotations/", [*answers, {"image": 10**9, "label": "red"}])
    assert (spoilt.status_code, Annotation.objects.count()) == (400, 0)
    assert len(api(annotator).post("annotations/", answers).json()) == Verdict.objects.count() == 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"label": "purple"}, "no class “purple”. The classes are: red, green, blue."),
        ({"label": ""}, "label: "),
        ({"label": None}, "needs a “label”"),
        ({"label": "a\0"}, "label: "),
        ({"kind": "skip"}, "needs a “label”"),
        ({"image": 10**30}, "image: "),
        ({"image": "x"}, "image: "),
        ({"seconds": "NaN"}, "seconds: "),
        ({"shown": {"label": "red", "confidence": 7}}, "shown.confidence: "),
    ],
)
def test_a_bad_answer_is_refused_with_its_cause(api, annotator, image, change, cause):
    response = api(annotator).post("annotations/", {"image": image.pk, "label": "red"} | change)
    assert response.status_code == 400
    assert cause in response.json()["detail"]
    assert not Annotation.objects.exists()


@pytest.mark.parametrize(
    "body",
    ["", "{", "7", "null", "[[1]]", "[null]", "[" * 100_000, '{"image": 1, "label": "\\ud800"}'],
)
def test_bad_json_is_refused(api, annotator, body):
    assert (
        api(annotator).post("annotations/", body, content_type="application/json").status_code
        == 400
    )


def test_an_image_of_another_project_is_refused(api, site_admin, image):
    create_project(name="Other", classes=["red", "blue"])
    answer = {"image": image.pk, "label": "red"}
    assert api(site_admin).post("/api/v1/projects/other/annotations/", answer).status_code == 400


def test_a_page_cannot_save_under_the_next_person_who_signs_in(api, annotator, reviewer, image):
    answer, page = {"image": image.pk, "label": "red"}, {"X-Skysite-User": str(annotator.pk)}
    assert api(reviewer).post("annotations/", answer, headers=page).status_code == 401
    assert api(annotator).post("annotations/", answer, headers=page).status_code == 201


def test_a_reviewer_answers_a_question_and_only_a_reviewer_changes_that(
    api, annotator, reviewer, image
):
    api(annotator).answer(image, "ask", comment="Is that haze?")
    (asked,) = api(reviewer).get(f"images/{image.pk}/").json()["history"]
    assert (asked["user"], asked["comment"]) == ("annotator", "Is that haze?")
    api(reviewer).label(image, "red", review=True)
    api(annotator).label(image, "blue")
    decision = {"image": image.pk, "label": "blue", "review": True}
    assert api(annotator).post("annotations/", decision).status_code == 403
    assert verdict(image) == ("red", "reviewed", True)


def test_an_answer_in_the_grid_is_not_blind(api, annotator, image):
    api(annotator).label(image, "red", bulk=True)
    assert verdict(image) == ("red", "single", False)

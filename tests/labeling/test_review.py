from datetime import timedelta

import pytest
from django.utils import timezone

from labeling.models import Annotation, Role
from labeling.roles import set_role
from tests.pictures import colour_of, encode, pixels
from tests.verdicts import labels, verdict

pytestmark = pytest.mark.either


def reasons(items):
    return [(item["id"], item["flags"][0]["reason"]) for item in items]


def label_rightly(client, images):
    client.post("annotations/", [{"image": i.pk, "label": colour_of(i.path)} for i in images])


def test_the_queue_says_why_and_puts_the_urgent_first(
    untested, trained, add, api, member, reviewer, work
):
    first, second = api(member("first")), api(member("second"))
    asked, disputed, slip, *rest = trained
    (copy,) = add(
        {"copy.png": encode(pixels(int(rest[0].path[-8:-4]), colour_of(rest[0].path)), "PNG")}
    )
    label_rightly(first, [disputed, *rest])
    first.answer(asked, "ask")
    second.answer(disputed, "unusable")
    for image in (slip, untested.images.get(pk=copy.image_id)):
        first.label(image, "green" if colour_of(slip.path) == "blue" else "blue")
    work()
    queue = api(reviewer).to_review(40)
    items = {item["id"]: item for item in queue}
    assert reasons(queue[:2]) == [(asked.pk, "asked"), (disputed.pk, "disagree")]
    assert set(reasons(queue[2:4])) == {(copy.image_id, "near-copy"), (slip.pk, "contradicted")}
    assert items[disputed.pk]["flags"][0]["answers"] == [colour_of(disputed.path), "Unusable"]
    assert items[copy.image_id]["copy"]["id"] == rest[0].pk
    assert items[slip.pk]["suggestion"]["label"] == colour_of(slip.path)
    assert len(queue) == 31 and {reason for _, reason in reasons(queue[4:])} == {"doubt"}
    assert api(reviewer).ids(reason="any") == [item["id"] for item in queue]
    assert api(reviewer).ids(reason="near-copy") == [copy.image_id]

    api(reviewer).label(slip, colour_of(slip.path), review=True)
    work()
    assert slip.pk not in api(reviewer).ids(reason="any")


def test_no_models_opinion_sends_a_test_label_to_review(
    project, trained, api, annotator, reviewer, work
):
    tests = [image for image in trained if image.side == "test"]
    label_rightly(api(annotator), [image for image in trained if image.side == "train"])
    for image in tests:
        api(annotator).label(image, "green" if colour_of(image.path) == "red" else "red")
    work()
    assert project.flags.exists() and not project.flags.filter(image__in=tests).exists()


def test_test_labels_can_need_a_reviewer_before_they_are_scored(
    project, trained, api, annotator, admin, work
):
    tests = [image for image in trained if image.side == "test"]
    label_rightly(api(annotator), tests)
    api(admin).set(confirm_tests=True)
    work()
    queue = api(admin).to_review(reason="test")
    assert len(queue) == len(tests) and {item["suggestion"] for item in queue} == {None}
    assert api(admin).get("model/").json()["score"] is None
    api(admin).label(tests[0], colour_of(tests[0].path), review=True)
    work()
    assert api(admin).get("model/").json()["score"]["count"] == 1


def test_the_audit_takes_its_share(project, add_images, api, annotator, admin):
    label_rightly(api(annotator), add_images(200))
    assert api(admin).ids(reason="audit") == []
    api(admin).set(audit_rate=0.2)
    assert 25 < api(admin).get("review/").json()["reasons"]["audit"] < 55


def test_two_reviewers_get_different_images_and_later_means_not_me(
    add_images, api, annotator, reviewer, admin
):
    images = add_images(3)
    for image in images:
        api(annotator).answer(image, "ask")
    (held,) = api(reviewer).to_review(1)
    assert held["id"] not in [item["id"] for item in api(admin).to_review()]
    api(reviewer).post("annotations/", {"image": held["id"], "kind": "skip", "review": True})
    assert api(reviewer).to_review() == [] and len(api(admin).to_review()) == 3


def test_a_decision_made_without_knowing_of_another_is_refused(
    api, annotator, reviewer, admin, image
):
    api(annotator).answer(image, "ask")
    decision = {"image": image.pk, "review": True, "as_of": api(reviewer).to_review()[0]["as_of"]}
    assert api(admin).post("annotations/", decision | {"label": "red"}).json()["notice"] == ""
    later = api(reviewer).post("annotations/", decision | {"label": "blue"})
    assert later.status_code == 409 and "admin answered “red”" in later.json()["detail"]
    assert verdict(image)[0] == "red"
    assert (
        "replaces the decision “red” of admin"
        in api(reviewer).label(image, "blue", review=True)["notice"]
    )


def test_an_annotator_who_comes_second_is_told_and_their_answer_kept(api, member, reviewer, image):
    assert api(member("a")).label(image, "red")["notice"] == ""
    assert "answered this image first" in api(member("b")).label(image, "red")["notice"]
    api(reviewer).label(image, "blue", review=True)
    assert "reviewer has decided" in api(member("c")).label(image, "red")["notice"]
    assert image.annotations.count() == 4 and verdict(image)[0] == "blue"


def test_a_former_reviewer_cannot_undo_their_decision(project, api, reviewer, image):
    api(reviewer).label(image, "red", review=True, client_id="one")
    set_role(project=project, user=reviewer, role=Role.ANNOTATOR)
    api(reviewer).post("undo/", {"client_id": "one"})
    assert verdict(image)[1] == "reviewed"


def test_an_image_that_is_sent_back_goes_to_its_annotator_first_and_others_last(
    untested, add_images, api, member, annotator, reviewer
):
    image, *_ = add_images(4)
    api(annotator).label(image, "blue")
    bare = {"image": image.pk, "kind": "return", "review": True}
    assert "needs a comment" in api(reviewer).post("annotations/", bare).json()["detail"]
    api(reviewer).answer(image, "return", review=True, comment="Again.", client_id="back")
    assert verdict(image) == "returned"
    assert api(member("other")).next(4)[-1]["id"] == image.pk
    untested.slots.update(holder=None, expires_at=None)
    (again,) = api(annotator).next()
    assert (again["id"], again["reason"], again["comment"]) == (image.pk, "returned", "Again.")
    api(reviewer).post("undo/", {"client_id": "back"})
    assert verdict(image)[0] == "blue" and api(annotator).get("feedback/").json() == []


def test_only_corrections_and_comments_are_feedback(add_images, api, annotator, reviewer):
    images = add_images(3)
    for image, (label, comment) in zip(
        images, [("red", ""), ("blue", ""), ("red", "Good.")], strict=True
    ):
        api(annotator).label(image, "red")
        api(reviewer).label(image, label, review=True, comment=comment)
    heard = api(annotator).get("feedback/").json()
    assert [each["image"] for each in heard] == [images[2].pk, images[1].pk]
    api(annotator).post("feedback/", {"read": [heard[0]["id"]]})
    assert [each["read"] for each in api(annotator).get("feedback/").json()] == [True, False]


@pytest.mark.parametrize("query", ["reason=any", "answers=checks", "confused=red&rival=blue"])
def test_reviewers_filters_are_closed_to_annotators(api, annotator, query):
    for address in ("images/", "/projects/sky/images/"):
        assert api(annotator).get(f"{address}?{query}").status_code == 403


def test_withdrawing_a_period_and_restoring_it(
    project, add_images, api, annotator, reviewer, admin
):
    old, new, others = add_images(3)
    label_rightly(api(annotator), [old, new])
    label_rightly(api(reviewer), [others])
    before, yesterday = labels(project), timezone.now() - timedelta(days=1)
    old.annotations.update(created_at=yesterday - timedelta(days=1))
    client = api(admin)
    assert "no answers" in client.post("withdrawals/", {"username": "admin"}).json()["detail"]
    recent = client.post("withdrawals/", {"username": "annotator", "since": yesterday}).json()
    assert recent["count"] == 1 and set(labels(project)) == {old.path, others.path}
    assert client.next()[0]["id"] == new.pk
    assert client.get(f"images/{new.pk}/").json()["history"][0]["withdrawn_at"]
    client.post(
        "/projects/sky/withdrawals/", {"username": "annotator", "since": ""}, format="multipart"
    )
    client.post(f"withdrawals/{recent['id']}/restore/")
    assert set(labels(project)) == {others.path}
    client.post(f"/projects/sky/withdrawals/{client.get('withdrawals/').json()[0]['id']}/restore/")
    assert labels(project) == before and Annotation.objects.count() == 3


def test_an_annotator_who_differs_from_an_import_goes_to_review(project, trained, api, annotator):
    agreed, disputed = project.images.filter(verdict__label__key="red")
    api(annotator).label(agreed, "red")
    api(annotator).label(disputed, "blue")
    assert (verdict(agreed)[0], verdict(disputed)) == ("red", "review")


def test_an_image_left_for_later_comes_back_with_a_new_answer(api, member, reviewer, image):
    api(member("a")).answer(image, "ask")
    api(reviewer).answer(image, "skip", review=True)
    api(member("b")).answer(image, "ask")
    assert len(api(reviewer).to_review()) == 1


def test_a_grid_page_is_one_reviewers_and_agreeing_is_no_conflict(
    api, annotator, reviewer, admin, image
):
    api(annotator).answer(image, "ask")
    (card,) = api(admin).listed(reason="any")
    assert api(reviewer).post("review/hold/", {"images": [image.pk]}).json() == {"taken": []}
    assert api(admin).ids(reason="any") == []
    api(reviewer).label(image, "red", review=True)
    assert (
        "same answer" in api(admin).label(image, "red", review=True, as_of=card["as_of"])["notice"]
    )


def test_an_answer_that_crosses_a_send_back_is_told_of_it(api, member, reviewer, image):
    late = api(member("late"))
    (card,) = late.listed()
    api(member("early")).label(image, "red")
    api(reviewer).answer(image, "return", review=True, comment="Look left.")
    assert "Look left." in late.label(image, "red", as_of=card["as_of"])["notice"]


def test_a_mistyped_period_withdraws_nothing(api, annotator, admin, image):
    api(annotator).label(image, "red")
    response = api(admin).post("withdrawals/", {"username": "annotator", "from": "2030-01-01"})
    assert "no field “from”" in response.json()["detail"] and verdict(image)[0] == "red"

import random

import pytest

from labeling.models import Image
from tests.pictures import colour_of
from tests.verdicts import verdict


def label_all(client, choose=colour_of):
    seen = []
    while images := client.next(random.randint(1, 4)):
        seen += images
        for image in images:
            client.label(Image(pk=image["id"]), choose(image["path"]), shown=image["suggestion"])
    return seen


def test_the_second_person_gets_every_image_once_and_sees_nothing_of_the_first(
    project, trained, api, member, admin, reviewer
):
    api(admin).set(opinions=2)
    first, second = api(member("first")), api(member("second"))
    label_all(first)
    for image in trained:
        details = second.get(f"images/{image.pk}/").json()
        assert details["history"] == [] and details["image"]["label"] is None
        assert "first" not in second.get(f"/projects/sky/images/{image.pk}/").text.replace(
            "first-", ""
        )
    assert not {each.pk for each in trained} & {
        *second.ids(label="red"),
        *second.ids(annotator="first"),
    }
    assert api(reviewer).next()[0]["label"] is None
    project.slots.update(holder=None, expires_at=None)
    seen = label_all(second)
    assert sorted(each["id"] for each in seen) == [each.pk for each in trained]
    assert {(each["label"], each["suggestion"], each["reason"]) for each in seen} == {
        (None, None, "blind")
    }
    assert {verdict(image)[1] for image in trained} == {"consensus"}
    exported = api(admin).get("export/?format=jsonl").getvalue().decode()
    assert exported.count('"user": "first"') == exported.count('"user": "second"') == len(trained)


def test_of_people_who_hold_an_image_at_once_one_sees_the_suggestion(
    untested, trained, api, member, admin
):
    api(admin).set(opinions=3)
    held = [api(member(name)).next(24) for name in "abcd"]
    assert [len(each) for each in held] == [24, 24, 24, 0]
    shown = [image["id"] for each in held for image in each if image["suggestion"]]
    assert sorted(shown) == [image.pk for image in trained]


def test_two_answers_with_the_suggestion_in_view_count_once(api, member, admin, image):
    api(admin).set(opinions=2)
    for name in "ab":
        api(member(name)).label(image, "red", shown={"label": "red"})
    assert (verdict(image)[1], image.state) == ("single", "partial")
    api(member("c")).label(image, "red")
    assert (verdict(image)[1], image.state) == ("consensus", "labelled")


def test_all_opinions_are_gathered_before_a_disagreement_goes_to_review(api, member, admin, image):
    api(admin).set(opinions=3)
    states = []
    for name, label in (("a", "red"), ("b", "blue"), ("c", "red")):
        api(member(name)).label(image, label)
        states.append(verdict(image))
    assert states == [("red", "single", True), "partial", "review"]


def test_one_persons_answer_leaves_the_others_lease(api, member, admin, image):
    api(admin).set(opinions=2)
    first, second, third = (api(member(name)) for name in "abc")
    assert first.next() and not first.next(tab="other") and second.next()
    first.label(image, "red")
    assert not third.next() and not first.next() and second.next()


@pytest.mark.parametrize("at_once", [5000, 1])
def test_changing_the_number_requeues_and_settles(
    project, add_images, api, annotator, admin, work, monkeypatch, at_once
):
    monkeypatch.setattr("labeling.review.verdicts.AT_ONCE", at_once)
    labelled, _ = add_images(2)
    api(annotator).label(labelled, "red")
    for opinions, slots, state in ((3, 5, "partial"), (1, 1, "labelled")):
        api(admin).set(opinions=opinions)
        work()
        assert (verdict(labelled)[0], labelled.state, project.slots.count()) == (
            "red",
            state,
            slots,
        )


def test_a_blind_project_shows_nobody_a_suggestion_while_they_label(trained, api, annotator, admin):
    api(admin).set(blind=True)
    for client in (api(annotator), api(admin)):
        assert {each["suggestion"] for each in client.next(10) + client.listed(state="open")} == {
            None
        }
        assert client.ids(suggestion="red", state="open") == []
    assert api(admin).to_review(reason="prediction")[0]["suggestion"]


@pytest.mark.parametrize(
    "body", [{"opinions": 0}, {"opinions": 6}, {"check_rate": 0.9}, {"test_share": 0.5}, []]
)
def test_a_bad_setting_is_refused(api, admin, body):
    assert api(admin).patch("/api/v1/projects/sky/", body).status_code == 400


def test_the_settings_page_takes_percentages(project, api, admin):
    form = {"name": "Sky", "opinions": 2, "blind": "on", "audit_rate": "2.5", "check_rate": 10}
    api(admin).post("/projects/sky/settings/", form | {"strategy": "newest"}, format="multipart")
    project.refresh_from_db()
    assert (project.opinions, project.blind, project.audit_rate, project.check_rate) == (
        2,
        True,
        0.025,
        0.1,
    )


def test_an_image_that_a_small_team_cannot_finish_reaches_a_reviewer(
    add_images, api, member, admin
):
    api(admin).set(opinions=3)
    skipped, disputed = add_images(2)
    first, second = api(member("first")), api(member("second"))
    for image in (skipped, disputed):
        first.label(image, "red")
    assert api(admin).to_review() == []
    second.answer(skipped, "skip")
    second.label(disputed, "blue")
    queue = [(item["id"], item["flags"][0]["reason"]) for item in api(admin).to_review()]
    assert queue == [(disputed.pk, "disagree"), (skipped.pk, "stalled")]


def test_a_send_back_and_an_undo_leave_one_person_with_the_suggestion(
    untested, trained, api, member, admin
):
    image, first, second = trained[0], api(member("first")), api(member("second"))

    def who_sees_it():
        return [bool(client.next()[0]["suggestion"]) for client in (first, second)]

    first.label(image, "red")
    second.label(image, "blue")
    api(admin).answer(image, "return", review=True, comment="Again.")
    assert who_sees_it() == [True, False]
    first.label(image, "red", client_id="one")
    first.post("undo/", {"client_id": "one", "tab": ""})
    assert who_sees_it() == [True, False]


def test_repeating_a_label_that_was_in_view_is_no_second_opinion(api, member, admin, image):
    api(member("first")).label(image, "red")
    second = api(member("second"))
    second.label(image, "red", as_of=second.listed()[0]["as_of"])
    assert verdict(image)[1] == "single" and api(admin).ids(answers="paired") == []


def test_the_class_counts_give_no_first_opinion_away(api, member, admin, image):
    api(admin).set(opinions=2)
    first, second = api(member("first")), api(member("second"))
    first.label(image, "red")
    assert second.get("/api/v1/projects/sky/").json()["class_counts"]["red"] == 0
    second.label(image, "red")
    assert second.get("/api/v1/projects/sky/").json()["class_counts"]["red"] == 1

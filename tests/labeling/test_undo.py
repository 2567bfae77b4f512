import pytest

from labeling.models import Annotation
from tests.verdicts import labels, verdict

pytestmark = pytest.mark.either


def test_undo_reopens_the_image_and_keeps_the_history(api, annotator, reviewer, image):
    client = api(annotator)
    client.label(image, "red", client_id="one")
    assert client.post("undo/", {"client_id": "one", "tab": "t"}).json() == {"images": [image.pk]}
    assert verdict(image) == "open"
    assert not api(reviewer).next() and client.next(tab="t")[0]["id"] == image.pk
    (entry,) = client.get(f"images/{image.pk}/").json()["history"]
    assert entry["label"] == "red" and entry["undone_at"]


def test_undoing_a_correction_brings_back_the_answer_before(api, annotator, image):
    client = api(annotator)
    client.label(image, "red")
    client.label(image, "blue", client_id="two")
    for _ in range(2):
        client.post("undo/", {"client_id": "two"})
        assert verdict(image) == ("red", "single", True)


def test_an_undone_answer_that_is_sent_again_stays_undone(api, annotator, image):
    client = api(annotator)
    client.label(image, "red", client_id="one")
    client.post("undo/", {"client_id": "one"})
    client.label(image, "red", client_id="one")
    assert verdict(image) == "open"


def test_nobody_undoes_another_persons_answer(api, annotator, admin, image):
    api(annotator).label(image, "red", client_id="one")
    assert api(admin).post("undo/", {"client_id": "one"}).json() == {"images": []}
    assert api(admin).get("undo/").json() == {"action": None}


def test_one_undo_reverts_a_whole_action(project, api, annotator, add_images):
    single, *others = add_images(4)
    client = api(annotator)
    client.label(single, "blue")
    shared = {"label": "red", "client_id": "page", "bulk": True}
    client.post("annotations/", [{"image": image.pk} | shared for image in others])
    assert client.get("undo/").json()["action"]["label"] == "blue"
    action = client.get("undo/?bulk=true").json()["action"]
    assert len(action["images"]) == 3
    client.post("undo/", {"client_id": action["client_id"]})
    assert labels(project) == {single.path: "blue"}


def test_skips_are_taken_back_by_the_skipper_or_a_reviewer(api, member, reviewer, image):
    skipper, other, body = api(member("skipper")), api(member("other")), {"images": [image.pk]}
    for client in (skipper, api(reviewer)):
        skipper.answer(image, "skip")
        assert other.post("queue-again/", body).json() == {"images": []}
        assert other.ids(state="skipped") == [image.pk]
        assert client.post("queue-again/", body).json() == body
        assert skipper.next()[0]["reason"] == "random"
    assert Annotation.objects.count() == 2

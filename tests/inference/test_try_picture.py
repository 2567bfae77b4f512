"""A picture that does get its answer needs a real worker: see the newcomer's browser test."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.pictures import jpeg


@pytest.fixture
def send(api, annotator):
    def run(*contents):
        files = [SimpleUploadedFile("a.jpg", content) for content in contents]
        response = api(annotator).post("predict/", {"files": files}, format="multipart")
        return response.status_code, response.json()["detail"]

    return run


def test_without_a_model_it_says_so(send):
    assert "no model yet" in send(jpeg())[1]


def test_bad_input_is_named(trained, send):
    assert send(b"words")[1].startswith("a.jpg: This is not a picture")
    assert send(jpeg(), jpeg(1)) == (400, "Send one file at a time.")


def test_with_no_worker_it_gives_up_and_keeps_nothing(
    project, trained, send, monkeypatch, settings
):
    monkeypatch.setattr("inference.errands.PATIENCE", timedelta(seconds=0.2))
    status, detail = send(jpeg())
    assert status == 503 and "workers are running" in detail
    assert not project.errands.exists()
    assert not list((settings.MEDIA_ROOT / project.folder / "errands").iterdir())


def test_an_explanation_is_a_hint_and_so_not_given_for_a_blind_image(
    project, labelled, add_images, api, annotator, reviewer, monkeypatch
):
    monkeypatch.setattr("inference.errands.PATIENCE", timedelta(0))
    add_images(12, start=100)
    tests = project.images.filter(side="test")
    waiting, done = tests.filter(state="open").first(), tests.filter(state="labelled").first()
    for user, image, refused in [
        (reviewer, waiting, True),
        (annotator, done, True),
        (reviewer, done, False),
    ]:
        detail = api(user).get(f"images/{image.pk}/explain/").json()["detail"]
        assert ("labelled blind" if refused else "No worker answered") in detail

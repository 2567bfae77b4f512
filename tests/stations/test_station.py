from datetime import timedelta

import numpy as np
import pytest
from django.utils.timezone import now
from PIL import Image, ImageDraw

from inference import vectors
from labeling.ingest.arrivals import walk
from labeling.ingest.pipeline import ingest
from labeling.regions import Region
from labeling.stations.fisheye import guess_region
from labeling.stations.live.settings import issue_token
from tests.pictures import COLOURS, encode, jpeg, pixels, write
from tests.verdicts import verdict

pytestmark = pytest.mark.either


def minutes(keys, ending=0):
    """A frame a minute, the last of them so many minutes ago."""
    return [
        (now() - timedelta(minutes=ending + len(keys) - 1 - n), key) for n, key in enumerate(keys)
    ]


@pytest.mark.parametrize(
    ("ending", "last", "unfamiliar", "answer"),
    [
        (1, ("blue", 0.9), False, ("blue", None)),
        (6, ("blue", 0.9), False, ("unknown", "stale")),
        (1, ("blue", 0.5), False, ("unknown", "unsure")),
        (1, ("blue", 0.9), True, ("unknown", "unfamiliar")),
        (1, (None,), False, ("unknown", "pending")),
    ],
)
def test_now_is_never_the_last_good_value(
    source, film, api, reviewer, ending, last, unfamiliar, answer
):
    *earlier, (time, _key) = minutes(["red"] * 6, ending)
    film(source, earlier)
    film(source, [(time, *last)], unfamiliar)
    found = api(reviewer).get(f"sources/{source.pk}/now/").json()
    assert (found["label"], found["reason"]) == answer
    assert found["age_seconds"] == pytest.approx(60 * ending, abs=30)
    assert (found["confidence"] is None) == (answer[0] == "unknown")


def test_a_clock_that_runs_ahead_does_not_make_old_frames_fresh(source, film, api, reviewer):
    assert api(reviewer).get(f"sources/{source.pk}/now/").json()["reason"] == "no-frames"
    film(source, minutes(["red"] * 5))
    source.images.update(created_at=now() - timedelta(hours=1))
    assert api(reviewer).get(f"sources/{source.pk}/now/").json()["reason"] == "clock"


def test_a_stretch_is_labelled_at_once_is_not_blind_and_can_be_undone(source, film, api, reviewer):
    frames = film(source, minutes(["red"] * 5))
    stretch = {"since": frames[1].captured_at, "until": frames[4].captured_at, "label": "blue"}
    saved = api(reviewer).post(f"sources/{source.pk}/frames/", stretch).json()
    assert [verdict(each) for each in frames] == ["open", *[("blue", "reviewed", False)] * 4]
    assert api(reviewer).get(f"sources/{source.pk}/now/").json()["basis"] == "reviewed"
    api(reviewer).post("undo/", {"client_id": saved["client_id"]})
    assert not source.project.verdicts.exists()


def test_a_frame_that_contradicts_both_neighbours_goes_to_review(
    untested, source, film, api, reviewer, work
):
    frames = film(source, minutes(["red", "red", "blue", "red", "green", "blue", "blue"], 600))
    film(source, minutes(["red"], 100) + minutes(["blue"] * 3))
    work()
    assert api(reviewer).ids(reason="neighbours") == [frames[2].pk]
    api(reviewer).label(frames[2], "blue", review=True)
    work()
    assert api(reviewer).ids(reason="neighbours") == []


def test_no_models_opinion_sends_a_test_frame_to_review(source, film, work):
    film(source, minutes(["red", "blue", "red"]))
    source.images.update(side="test")
    work()
    assert not source.project.flags.exists()


def test_a_camera_sends_frames_with_its_token(
    project, source, client, api, admin, trained, work, tmp_path
):
    token = issue_token(source=source)

    def send(content, **more):
        with (write(tmp_path, {"image.jpg": content}) / "image.jpg").open("rb") as file:
            return client.post(
                "/api/v1/frames/",
                {"files": file, **more},
                headers={"Authorization": f"Bearer {token}"},
            )

    statuses = [
        send(each).json()["files"][0]["status"]
        for each in (jpeg(90), jpeg(91, "blue"), jpeg(91, "blue"))
    ]
    assert statuses == ["added", "added", "duplicate"]
    assert send(jpeg(92), captured_at="2024-01-15T21:30Z").status_code == 200
    assert send(jpeg(93)[:700]).status_code == 422
    work()
    assert api(admin).get(f"sources/{source.pk}/now/").json()["label"] == "blue"
    api(admin).delete(f"sources/{source.pk}/token/")
    assert send(jpeg(94)).status_code == 401 and source.images.count() == 3


def test_models_see_only_the_region_and_a_change_recomputes(
    project, source, trained, add, api, admin, work, command, tmp_path
):
    halves = pixels(70, "green", (128, 48))
    halves.paste(pixels(71, "blue"), (64, 0))
    [outcome] = add({"halves.png": encode(halves, "PNG")}, source=source)
    other = vectors.load([trained[0].pk], "fast")
    for left, colour in ((0, "green"), (0.5, "blue")):
        region = {"shape": "rectangle", "left": left, "top": 0, "right": left + 0.5, "bottom": 1}
        assert api(admin).patch(f"sources/{source.pk}/", {"region": region}).status_code == 200
        work()
        assert project.suggestions.get(image=outcome.image_id).label.key == colour
    assert np.array_equal(vectors.load([trained[0].pk], "fast"), other)
    out, _, _ = command(
        "predict", "sky", write(tmp_path, {"a.png": encode(halves, "PNG")}), "--source", "roof"
    )
    assert "a.png,blue" in out


def test_a_circle_blacks_out_its_corners_and_may_overrun_the_frame():
    cut = np.asarray(
        Region("circle", 0.1, -0.1, 0.9, 1.1).cut(Image.new("RGB", (150, 100), "white"))
    )
    assert cut.shape == (100, 120, 3) and not cut[0, 0].any() and cut[0, 60].all()


def test_the_first_guess_finds_a_fisheye_that_is_off_centre_and_cut_off(source, add):
    frame = Image.new("RGB", (640, 400))
    ImageDraw.Draw(frame).ellipse((120, -20, 560, 420), COLOURS["blue"])
    ImageDraw.Draw(frame).rectangle((0, 0, 150, 30), "white")
    ImageDraw.Draw(frame).rectangle((100, 180, 200, 220), "black")
    add({"a.jpg": encode(frame)}, source=source)
    guess = guess_region(source)
    assert (guess.left, guess.top, guess.right, guess.bottom) == pytest.approx(
        (120 / 640, -0.05, 560 / 640, 1.05), abs=0.015
    )


@pytest.mark.once
def test_the_first_guess_on_a_real_camera(project, source, shared_data):
    list(
        ingest(
            project=project,
            arrivals=walk([shared_data / "allsky/fits/003.fits.bz2"]),
            source=source,
        )
    )
    guess = guess_region(source)
    assert (guess.left, guess.right) == pytest.approx((0.14, 0.87), abs=0.06)

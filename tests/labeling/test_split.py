from collections import defaultdict
from datetime import UTC, datetime, timedelta

from PIL import Image

from labeling.ingest.sources import source_and_zone
from tests.pictures import encode, jpeg, pixels

DARK = encode(Image.new("RGB", (64, 48)))
START = datetime(2024, 3, 1, tzinfo=UTC)


def frames(days, minutes=30, start=START):
    """A fixed camera: identical black frames by night, and a sky that barely changes by day."""
    sky = jpeg(1, "blue")
    times = (start + timedelta(minutes=n) for n in range(0, days * 24 * 60, minutes))
    return {
        f"{t:%Y%m%d_%H%M%S}.jpg": sky + str(t).encode() if 6 <= t.hour < 18 else DARK for t in times
    }


def test_a_month_of_frames_with_identical_dark_ones(project, add):
    month = frames(days=30)
    assert {outcome.status for outcome in add(month)} == {"added"}
    images = list(project.images.select_related("group").order_by("captured_at"))
    assert len(images) == len(month)
    assert all(image.side == image.group.side for image in images)

    times = defaultdict(list)
    for image in images:
        times[image.group_id].append(image.captured_at)
    # Neither the dark frames nor the slow sky have chained days together.
    assert max(max(each) - min(each) for each in times.values()) < timedelta(days=1)
    assert 0.12 < sum(image.side == "test" for image in images) / len(images) < 0.28
    assert {image.side for image in images if image.captured_at.hour < 6} == {"train", "test"}


def test_sides_never_change_as_the_project_grows(project, add):
    add(frames(days=2, minutes=60))
    before = set(project.images.values_list("pk", "group", "side"))
    add(frames(days=20, minutes=360, start=START + timedelta(minutes=7)))
    assert before <= set(project.images.values_list("pk", "group", "side"))
    late = project.images.get(captured_at=START + timedelta(minutes=7))
    assert late.group == project.images.get(captured_at=START).group


def test_cameras_share_the_block_of_the_clock(project, add):
    for name, zone, clock in (("east", "Asia/Shanghai", "200500"), ("west", "UTC", "125500")):
        source, found = source_and_zone(project, name=name, timezone=zone)
        add({f"20240301_{clock}.jpg": jpeg(len(zone))}, source=source, zone=found)
    assert project.images.count() == 2
    assert project.images.values("group").distinct().count() == 1


def test_untimed_near_copies_share_a_group_within_and_across_uploads(project, add):
    add({"a.jpg": jpeg(1, size=(640, 480)), "a-poor.jpg": jpeg(1, size=(640, 480), quality=40)})
    add({"a-small.png": encode(pixels(1, size=(320, 240)), "PNG"), "b.jpg": jpeg(2)})
    groups = dict(project.images.values_list("path", "group"))
    assert groups["a.jpg"] == groups["a-poor.jpg"] == groups["a-small.png"] != groups["b.jpg"]


def test_the_test_share_holds_and_the_first_group_trains(project, add_images):
    images = add_images(7) + add_images(93, start=7)
    assert images[0].side == "train"
    tests = [position for position, image in enumerate(images) if image.side == "test"]
    assert 19 <= len(tests) <= 21
    assert len({position % 5 for position in tests}) > 2


def test_a_share_of_zero_keeps_no_test_images(untested, add_images):
    assert {image.side for image in add_images(30)} == {"train"}

"""The random split of timed frames, by every route that files take."""

import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from labeling.ingest.arrivals import Arrival
from labeling.models import Source
from labeling.splits.days import get_day
from labeling.splits.sampling import draw_test_groups
from labeling.stations.live.receiving import receive
from tests.frames import FIRST_DAY, create_frames, find_shared_days
from tests.pictures import encode, exif, jpeg, pixels, tarred, write, zipped

# More frames than one batch of ingest holds lie in the first four days.
DENSE_HOURS = [6 + minutes / 60 for minutes in range(0, 900, 30)]


def create_archive():
    return create_frames(4, DENSE_HOURS) | create_frames(4, first_day=4)


def sort_by_time(files):
    return sorted(files.items(), key=lambda item: item[0].rpartition("/")[2])


def get_test_share(project):
    return project.images.filter(side="test").count() / project.images.count()


@pytest.mark.parametrize(
    ("source", "utc_time", "expected_day"),
    [
        (None, "2024-03-02T05:59", 1),
        (None, "2024-03-02T06:00", 2),
        (Source(timezone="Asia/Shanghai"), "2024-03-01T21:59", 1),
        (Source(timezone="Asia/Shanghai"), "2024-03-01T22:00", 2),
        # An instrument in Oklahoma whose clock keeps UTC: 09:00 UTC is the middle of its night.
        (Source(timezone="UTC", longitude=-97.5), "2024-03-02T09:00", 1),
        (Source(timezone="UTC", longitude=-97.5), "2024-03-02T12:30", 2),
    ],
)
def test_day_starts_at_six_local_time(source, utc_time, expected_day):
    time = datetime.fromisoformat(utc_time).replace(tzinfo=UTC)

    assert get_day(time, source) == date(2024, 3, expected_day)


def test_frames_without_source_use_zone_of_import(project, add):
    add(
        {"20240301_230000.jpg": jpeg(1), "20240302_050000.jpg": jpeg(2)}, zone=ZoneInfo("US/Hawaii")
    )

    assert set(project.images.values_list("day", flat=True)) == {date(2024, 3, 1)}


@pytest.mark.either
@pytest.mark.parametrize("order", ["sorted", "reversed", "shuffled"])
def test_command_keeps_days_whole_in_any_order(project, command, tmp_path, order):
    write(tmp_path, files := create_archive())
    paths = [tmp_path / path for path, _content in sort_by_time(files)]
    paths = {"sorted": paths, "reversed": paths[::-1]}.get(order) or random.sample(
        paths, len(paths)
    )

    command("ingest", "sky", *paths)

    assert project.images.values("group").distinct().count() == 8
    assert find_shared_days(project) == set()


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_archive_is_listed_before_its_first_row(project, bring, pack):
    bring("images", pack(dict(sort_by_time(create_archive()))), "frames.archive")

    assert project.images.values("group").distinct().count() == 8


def test_times_in_headers_are_sampled_before_first_row(project, command, tmp_path):
    times = [FIRST_DAY + timedelta(days=n // 30, hours=8, minutes=n % 30 * 20) for n in range(180)]
    files = {
        f"IMG_{n:04}.jpg": encode(pixels(n), exif=exif(f"{time:%Y:%m:%d %H:%M:%S}"))
        for n, time in enumerate(times)
    }

    command("ingest", "sky", write(tmp_path, files))

    assert project.images.values("group").distinct().count() == 6


def test_planned_upload_keeps_days_whole_across_requests(project, api, admin):
    client, files = api(admin), sort_by_time(create_archive())
    listing = SimpleUploadedFile("listing", "\n".join(path for path, _ in files).encode())
    began = client.post("images/plan/", {"listing": listing}, "multipart").json()["began"]

    for start in range(0, len(files), 30):
        batch = [SimpleUploadedFile(*each) for each in files[start : start + 30]]
        reply = client.post("images/", {"files": batch, "began": began}, "multipart").json()

    assert project.images.values("group").distinct().count() == 8
    assert reply["split"]["train"] + reply["split"]["test"] == len(files)
    assert project.imports.count() == 1


def test_project_of_four_days_is_grouped_by_hour(project, command, tmp_path):
    command("ingest", "sky", write(tmp_path, create_frames(4)))

    assert project.images.values("group").distinct().count() == 12


def test_live_source_uses_day_groups_from_second_day(project):
    source = project.sources.create(name="roof", live_since=FIRST_DAY)

    for path, content in sort_by_time(create_frames(3)):
        receive(source, [Arrival(path, content)])

    days = project.images.values_list("day__day", "group").distinct()
    assert sorted(day for day, _group in days) == [1, 1, 1, 2, 3]


def test_thirty_days_that_arrive_one_at_a_time_give_five_test_days(project, add):
    add(create_frames(3))

    for day in range(3, 33):
        add(create_frames(1, first_day=day))

    test_days = project.images.filter(side="test", day__gt=date(2024, 3, 3)).values("day")
    assert 5 <= test_days.distinct().count() <= 8


def test_later_frames_of_day_with_training_images_are_training_images(project, add):
    add(create_frames(1, hours=range(7, 17)))
    add(create_frames(6, first_day=1))

    add(create_frames(1, hours=range(17, 29)))

    late = project.images.filter(day=date(2024, 3, 1), time__gte=FIRST_DAY + timedelta(hours=17))
    assert set(late.values_list("side", flat=True)) == {"train"}


@pytest.mark.parametrize("seed", range(20))
def test_two_large_groups_do_not_upset_test_share(seed):
    random.seed(seed)
    sizes = [375, 375, *[10] * 25]

    tests = draw_test_groups(sizes, share=0.3, deficit=0, typical_size=10, keep_one=False)

    assert 0.15 <= sum(sizes[index] for index in tests) / sum(sizes) <= 0.45


@pytest.mark.parametrize("seed", range(5))
def test_thirty_sparse_days_give_enough_test_images_for_final_score(project, add, seed):
    random.seed(seed)

    add(create_frames(20, hours=[12]) | create_frames(10, hours=[10, 14], first_day=20))

    assert 10 <= project.images.filter(side="test").count() <= 12


def test_every_group_of_ordinary_size_is_equally_likely_to_be_tested():
    sizes = [5, 10, 15, 20] * 10
    draws = [
        draw_test_groups(sizes, share=0.2, deficit=0, typical_size=12.5, keep_one=False)
        for _ in range(500)
    ]

    for size in (5, 20):
        rate = sum(sizes[index] == size for draw in draws for index in draw) / (500 * 10)
        assert rate == pytest.approx(0.2, abs=0.04)


@pytest.mark.parametrize("seed", range(3))
def test_large_groups_of_near_duplicates_do_not_upset_test_share(project, add, seed):
    random.seed(seed)
    project.test_share = 0.3
    project.save()
    copies = {f"{scene}-{n}.jpg": jpeg(scene) + bytes(n) for scene in (1, 2) for n in range(60)}

    add({"first.jpg": jpeg(0)} | copies | {f"single-{n}.jpg": jpeg(n) for n in range(10, 50)})

    assert 0.12 <= get_test_share(project) <= 0.48

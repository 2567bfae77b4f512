import itertools
import os
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from benchmarks.site import wait_for
from labeling.stations.live import scanning
from labeling.stations.live.settings import watch
from labeling.stations.live.watching import Watcher
from tests.pictures import jpeg, write


@pytest.fixture
def folder(settings, tmp_path, source):
    settings.FOLDER_ROOTS = [tmp_path / "share"]
    (tmp_path / "share/camera").mkdir(parents=True)
    watch(source=source, folder=str(tmp_path / "share/camera"))
    return tmp_path / "share/camera"


@pytest.fixture
def start(source, folder):
    """A watcher whose clock moves a second in each round. It gives the source's frames."""

    def run():
        rounds = itertools.count()
        clock = [0]
        watcher = Watcher(source.pk, str(folder), lambda: clock[0])

        def look(times=3):
            for clock[0] in itertools.islice(rounds, times):
                watcher.step()
            return list(source.images.order_by("pk").values_list("path", flat=True))

        return look

    return run


def test_half_a_frame_is_neither_stored_nor_refused_for_good(source, folder, start):
    look, whole = start(), jpeg(size=(400, 300))
    write(folder, {"20240115/image-20240115213005.jpg": whole[:2000]})
    assert look() == [] and "cut short" in source.seen.get().refusal
    write(folder, {"20240115/image-20240115213005.jpg": whole})
    assert look() == ["20240115/image-20240115213005.jpg"]
    assert source.images.get().size == len(whole) and not source.seen.get().refusal


@pytest.mark.parametrize("others", [0, 5])
def test_each_frame_of_a_camera_that_overwrites_one_name_is_kept(
    source, folder, start, monkeypatch, others
):
    monkeypatch.setattr(scanning, "SMALL_FOLDER", 2)
    monkeypatch.setattr(scanning, "LEAST_REST_SECONDS", 1000)
    look = start()
    write(folder, {f"{n}.txt": b"notes" for n in range(others)})
    look(5)
    times = [time.time() // 1 + n for n in (1, 2, 3)]
    for seed, seconds in zip((1, 2, 2), times, strict=True):
        os.utime(write(folder, {"image.jpg": jpeg(seed)}) / "image.jpg", (seconds, seconds))
        look()
    assert [each.captured_at.timestamp() for each in source.images.order_by("pk")] == times[:2]


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (None,)])
def test_a_copy_of_the_latest_frame_is_no_second_frame(source, folder, start, order):
    look, names = (
        start(),
        [f"image-{time.strftime('%Y%m%d%H%M%S', time.gmtime(time.time() - 4))}.jpg", "latest.jpg"],
    )
    for place in order:
        write(folder, dict.fromkeys(names if place is None else [names[place]], jpeg()))
        look()
    assert source.images.count() == 1 and source.seen.count() == 2


@pytest.mark.parametrize(
    ("name", "skipped"),
    [
        ("videothumbnail", True),
        ("meteorsthumbnails", True),
        ("allsky-minitimelapse_ccd1_20240115_night.mp4", True),
        ("12.00.00[R][0@0][0].jpg_", True),
        ("timelapse", False),
        ("timelapse_20240115_120100.jpg", False),
        ("Panorama_20240115_120200.jpg", False),
    ],
)
def test_only_what_is_made_from_frames_is_skipped(name, skipped):
    assert bool(scanning.NO_FRAME.search(name)) == skipped


def test_copies_and_products_are_skipped_and_the_folder_is_unchanged(folder, start, tmp_path):
    skipped = [
        "d/thumbnails/a.jpg",
        "d/keogram/k.jpg",
        "d/startrails-20240115.jpg",
        "d/a.jpg.part",
        ".a.jpg",
    ]
    write(folder, {name: jpeg(n) for n, name in enumerate(["d/a.jpg", *skipped])})
    (folder / "link.jpg").symlink_to(write(tmp_path, {"private.jpg": jpeg(50)}) / "private.jpg")
    before = {each: each.lstat().st_mtime_ns for each in folder.rglob("*")}
    assert start()(8) == ["d/a.jpg"]
    assert {each: each.lstat().st_mtime_ns for each in folder.rglob("*")} == before


def test_it_catches_up_without_reading_known_files_again(source, folder, start, monkeypatch):
    monkeypatch.setattr(scanning, "ACTIVE_FOLDERS", 1)
    write(folder, {f"{n % 5}/deep/{n}.jpg": jpeg(n) for n in range(50)})
    assert len(start()(6)) == 50
    write(folder, {"0/deep/late.jpg": jpeg(99)})
    read, real = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path.name) or real(path))
    assert len(start()(12)) == 51 and read == ["late.jpg"]


def test_a_share_that_goes_away_is_reported_and_resumed(source, folder, start, api, reviewer):
    look = start()
    write(folder, {"a.jpg": jpeg(1)})
    look()
    away = shutil.move(folder, folder.with_name("away"))
    look()
    assert "will catch up" in api(reviewer).get(f"/projects/sky/stations/{source.pk}/").text
    shutil.move(write(away, {"b.jpg": jpeg(2)}), folder)
    assert look() == ["a.jpg", "b.jpg"] and not source.project.sources.get().trouble


def test_the_hour_that_comes_twice_in_autumn(source, folder, start):
    source.project.sources.update(timezone="Europe/Berlin")
    look, times = start(), [datetime(2024, 10, 27, hour, 30, tzinfo=UTC) for hour in (0, 1)]
    for seed, each in enumerate(times):
        os.utime(
            write(folder, {"20241027_023000.jpg": jpeg(seed)}) / "20241027_023000.jpg",
            (each.timestamp() + 2,) * 2,
        )
        look()
    assert list(source.images.order_by("pk").values_list("captured_at", flat=True)) == times


def test_only_allowed_folders_are_watched(source, folder, start, api, admin, settings):
    refusal = api(admin).patch(f"sources/{source.pk}/", {"folder": f"{folder}/../.."})
    assert "under one of these" in refusal.json()["detail"]
    settings.FOLDER_ROOTS = []
    write(folder, {"a.jpg": jpeg()})
    assert start()() == []


def test_a_real_day_with_half_written_files_and_a_restart(site, shared_data):
    frames = sorted((shared_data / "allsky/arm-tsi-day/SkyImage").iterdir())
    (camera := site.folder / "camera").mkdir()
    site.env["SKYSITE_FOLDER_ROOTS"] = str(camera)
    client = site.api_client("tsi", scheme="all-sky")
    client.post("sources/", {"name": "sgp", "timezone": "America/Chicago", "folder": str(camera)})

    def arrive(some, whole=True):
        for each in some:
            (camera / each.name).write_bytes(each.read_bytes()[: None if whole else 1500])

    arrive(frames[40:50], whole=False)
    arrive(frames[:40])
    wait_for(lambda: len(client.export()) == 40)
    arrive(frames[45:90])
    time.sleep(0.8)
    site.kill()
    arrive(frames[90:120])
    site.start()
    arrive(frames[40:45] + frames[120:])
    wait_for(lambda: len(client.export()) >= len(frames))
    stamps = [
        datetime.strptime(each.name[-18:-4] + "Z", "%Y%m%d%H%M%S%z").isoformat() for each in frames
    ]
    assert sorted((row["path"], row["captured_at"]) for row in client.export()) == list(
        zip((e.name for e in frames), stamps, strict=True)
    )
    assert len(frames) == 142

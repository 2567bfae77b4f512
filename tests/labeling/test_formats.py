"""Pictures, FITS frames and videos: the public samples, and other cameras' ways."""

import bz2
import csv
import io
import sys
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import av
import numpy as np
import pytest
from astropy.io import fits
from PIL import Image, ImageOps

from labeling import files
from labeling.formats import pictures
from labeling.ingest.arrivals import walk
from labeling.ingest.pipeline import ingest
from tests.pictures import encode, exif, pixels

pytestmark = pytest.mark.once


def shown(project, path):
    image = project.images.get(path=path)
    with files.open_rendition(project, image, files.Rendition.VIEW)[0] as file:
        return np.asarray(ImageOps.exif_transpose(Image.open(file)).convert("RGB"), dtype=float)


def test_the_sample_formats_have_their_stated_sizes_and_times(project, shared_data):
    folder, zone = shared_data / "formats", ZoneInfo("America/Phoenix")
    outcomes = list(ingest(project=project, arrivals=walk([folder]), zone=zone))
    assert {each.path for each in outcomes if each.status != "added"} == {
        "SOURCES.md",
        "expected.tsv",
    }
    with (folder / "expected.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            image = project.images.get(path=row["file"])
            time = row["capture_time"] and datetime.fromisoformat(row["capture_time"])
            assert image.captured_at == (
                (time and time.replace(tzinfo=time.tzinfo or zone)) or None
            )
            assert (image.width, image.height) == (int(row["width"]), int(row["height"]))
    upright = [shown(project, f"Portrait_{n}.jpg") for n in (3, 6, 8)]
    assert max(np.abs(each - upright[0]).mean() for each in upright) < 5
    letters = shown(project, "pil_sample_cmyk.jpg").reshape(-1, 3)
    assert np.median(letters) < 40 and (letters[:, 0] - letters[:, 1]).max() > 150
    assert np.ptp(shown(project, "16bit.cropped.tif")) > 200
    assert shown(project, "IMG_2927.HEIC").shape == (2048, 1536, 3)


def test_the_sample_fits_frames_are_dark_but_show_detail(project, shared_data):
    source = project.sources.create(name="lowell")
    list(ingest(project=project, arrivals=walk([shared_data / "allsky/fits"]), source=source))
    for path, size in {"starry.fits": (640, 480), "003.fits.bz2": (1392, 1040)}.items():
        image, grey = project.images.get(path=path), shown(project, path)
        assert (image.width, image.height) == size and image.captured_at
        assert 10 < np.median(grey) < 70 and grey.max() > 150
    source.refresh_from_db()
    assert (round(source.latitude), round(source.longitude)) == (34, -111)


def fits_file(data, packed=False, **cards):
    header, out = fits.Header({key.replace("_", "-"): v for key, v in cards.items()}), io.BytesIO()
    units = (
        [fits.PrimaryHDU(), fits.CompImageHDU(data, header)]
        if packed
        else [fits.PrimaryHDU(data, header)]
    )
    fits.HDUList(units).writeto(out)
    return out.getvalue()


def test_fits_with_nans_colour_or_compression_and_night_stays_night(project, add):
    sky = np.random.default_rng(0).normal(20000, 300, (48, 64))
    holed = sky.astype(np.float32)
    holed[:8] = np.nan
    outcomes = add(
        {
            "night.fit": fits_file(holed, EXPTIME=30, DATE_OBS="2024-01-15T21:30:05.5"),
            "day.fits.fz": fits_file(sky.astype(np.uint16), packed=True, EXPTIME=0.001),
            "colour": bz2.compress(fits_file(np.stack([sky, sky / 2, sky / 2]).astype(np.uint16))),
            "table.fits": fits_file(None),
        }
    )
    assert "holds no picture" in outcomes[3].reason
    night, day, colour = (shown(project, each.path) for each in outcomes[:3])
    assert np.median(night) < 60 and np.median(day) > 120 and night[-6:].max() < 20
    assert colour[..., 0].mean() > colour[..., 1].mean() + 20
    assert (
        project.images.get(path="night.fit").captured_at.isoformat()
        == "2024-01-15T21:30:05.500000+00:00"
    )


def test_a_heic_is_upright_or_names_the_extra(project, add, monkeypatch):
    pictures._heif_plugin()
    content = encode(pixels(), "HEIF", exif=exif(orientation=6).tobytes())
    add({"a.heic": content})
    assert project.images.values_list("width", "height").get() == (48, 64)
    pictures._heif_plugin.cache_clear()
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    assert 'pip install ".[heic]"' in add({"b.heic": content})[0].reason


def clip(container, codec, seconds=35):
    """Each second is five grey levels brighter than the last."""
    with av.open(out := io.BytesIO(), "w", format=container) as movie:
        stream = movie.add_stream(codec, rate=5, width=64, height=48, pix_fmt="yuv420p")
        for number in range(5 * seconds):
            frame = av.VideoFrame.from_image(Image.new("RGB", (64, 48), (number,) * 3))
            movie.mux(stream.encode(frame))
        movie.mux(stream.encode())
    return out.getvalue()


@pytest.mark.parametrize(
    ("container", "codec"), [("mp4", "h264"), ("matroska", "h264"), ("avi", "mpeg4")]
)
def test_a_clip_gives_a_frame_every_so_often_timed_from_its_start(project, add, container, codec):
    name = "ch01_20240115213000.video"
    outcomes = add({name: clip(container, codec)}, zone=ZoneInfo("Asia/Shanghai"))
    assert [each.path for each in outcomes] == [f"{name}#t={n}" for n in (0, 10, 20, 30)]
    assert project.images.get(path=f"{name}#t=20").captured_at == datetime(
        2024, 1, 15, 13, 30, 20, tzinfo=UTC
    )
    assert abs(shown(project, f"{name}#t=20").mean() - 100) < 4


def test_a_clip_that_is_cut_short_keeps_its_first_frames_and_says_so(project, add):
    whole = clip("matroska", "mpeg4")
    outcomes = add({"a.mkv": whole[: len(whole) // 2]}, every=5)
    assert [each.status for each in outcomes[:2]] == ["added", "added"]
    assert "cut short" in outcomes[-1].reason and not project.images.exclude(captured_at=None)

"""Decoding in strips, shrinking large pictures, and the pixel budget."""

import gzip
import hashlib
import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
from astropy.io import fits
from PIL import Image

from benchmarks.memory import CASES, measure_case
from labeling.formats import budget, limits, pictures, strips
from labeling.formats.errors import DamagedError
from tests.pictures import encode, exif

pytestmark = pytest.mark.once
HEIGHT, WIDTH = 97, 131
ROWS, COLUMNS = np.indices((HEIGHT, WIDTH))
GRAY = (600 + 9 * ROWS + 5 * COLUMNS + ROWS * COLUMNS % 13).astype(np.uint16)
COLOR = np.dstack([GRAY, GRAY[::-1], GRAY // 2])
ROTATED = exif(taken="2024:05:01 12:00:00", orientation=6)


def encode_deep_png(values):
    """Return a 16-bit RGB PNG that uses every row filter. Pillow can't write one."""
    codec = av.CodecContext.create("png", "w")
    codec.width, codec.height, codec.pix_fmt = WIDTH, HEIGHT, "rgb48be"
    codec.options = {"pred": "mixed"}
    frame = av.VideoFrame.from_ndarray(values, "rgb48be")
    return b"".join(map(bytes, codec.encode(frame) + codec.encode(None)))


def encode_fits(values, unit_type=fits.ImageHDU, **cards):
    unit = unit_type(values, fits.Header(list(cards.items())))
    fits.HDUList([fits.PrimaryHDU(), unit]).writeto(output := io.BytesIO())
    return output.getvalue()


FILES = {
    "gray16.png": encode(Image.fromarray(GRAY), "PNG", exif=ROTATED),
    "dim48.png": encode_deep_png(COLOR),
    "bright48.png": encode_deep_png(COLOR * 24),
    "alpha.png": encode(Image.fromarray(np.uint8(np.dstack([COLOR, GRAY]) // 9)), "PNG"),
    "float.tif": encode(Image.fromarray(np.float32(GRAY) / 7), "TIFF"),
    "rgb.webp": encode(Image.fromarray(np.uint8(COLOR // 9)), "WEBP", lossless=True, exif=ROTATED),
    "mono.fits.gz": gzip.compress(encode_fits(GRAY), mtime=0),
    "bayer.fits": encode_fits(GRAY, BAYERPAT="GRBG", EXPTIME=2.0),
    "planes.fits.fz": encode_fits(np.moveaxis(COLOR, -1, 0), fits.CompImageHDU),
    "nan.fits": encode_fits(np.where(ROWS < 8, np.nan, GRAY / 7)),
}
# Of the pixels that release 18404e1 decoded. Stored hashes and embeddings depend on them.
RELEASED_DIGESTS = {
    "gray16.png": "b957546f06f6",
    "dim48.png": "c11ff0483e14",
    "bright48.png": "010a2c0ada7e",
    "alpha.png": "db6c8bd9dfa0",
    "float.tif": "d83b6e34e380",
    "rgb.webp": "e570cb664e3c",
    "mono.fits.gz": "6884a5cad067",
    "bayer.fits": "2855d7959e8f",
    "planes.fits.fz": "8ec062ce7b0c",
    "nan.fits": "85c243fbb6e9",
}


def get_digest(content):
    return hashlib.sha256(pictures.decode(io.BytesIO(content)).pixels.tobytes()).hexdigest()[:12]


@pytest.fixture
def small_strips(monkeypatch):
    monkeypatch.setattr(strips, "STRIP_PIXELS", 8 * WIDTH)


@pytest.fixture
def low_limits(monkeypatch, small_strips):
    """Make the test files large, with a shrink factor of 4."""
    monkeypatch.setattr(limits, "LARGE_PIXELS", 1000)
    monkeypatch.setattr(limits, "SHRUNK_PIXELS", 1000)


@pytest.mark.parametrize("name", FILES)
def test_full_size_pixels_equal_released_pixels(small_strips, monkeypatch, name):
    assert get_digest(FILES[name]) == RELEASED_DIGESTS[name]

    monkeypatch.setattr(limits, "LARGE_PIXELS", 1000)

    assert get_digest(FILES[name]) == RELEASED_DIGESTS[name]


@pytest.mark.parametrize("name", FILES)
def test_large_picture_is_shrunk(request, name):
    full = pictures.decode(io.BytesIO(FILES[name]), at_least=16)
    request.getfixturevalue("low_limits")

    shrunk = pictures.decode(io.BytesIO(FILES[name]), at_least=16)

    assert (shrunk.width, shrunk.height) == full.pixels.size
    assert shrunk.stamp == full.stamp == pictures.stamp_of(io.BytesIO(FILES[name]))
    assert shrunk.pixels.size == (full.width // 4, full.height // 4)
    expected = np.asarray(full.pixels.resize(shrunk.pixels.size, Image.Resampling.BOX), dtype=int)
    assert np.abs(expected - shrunk.pixels).mean() < 5
    assert min(pictures.decode(io.BytesIO(FILES[name]), at_least=30).pixels.size) == HEIGHT // 3


@pytest.mark.parametrize("name", ["gray16.png", "dim48.png", "bright48.png", "bayer.fits"])
def test_truncated_large_file_is_damaged(low_limits, name):
    with pytest.raises(DamagedError):
        pictures.decode(io.BytesIO(FILES[name][: len(FILES[name]) * 2 // 3]), at_least=16)


@pytest.mark.parametrize("name", ["gray16.png", "bayer.fits"])
@pytest.mark.parametrize(("capacity", "expected_count"), [(2 * GRAY.size, 2), (100, 1)])
def test_threads_share_pixel_budget(monkeypatch, name, capacity, expected_count):
    monkeypatch.setattr(budget, "EXEMPT_PIXELS", 0)
    monkeypatch.setattr(pictures, "reserve_pixels", budget.PixelBudget(capacity).reserve)
    active, counts, barrier = set(), [], threading.Barrier(expected_count, timeout=10)

    def hold_picture(index):
        with pictures.open_decoded(io.BytesIO(FILES[name])):
            active.add(index)
            barrier.wait()
            time.sleep(0.03)
            counts.append(len(active))
            active.remove(index)

    with pytest.raises(DamagedError):
        pictures.decode(io.BytesIO(FILES[name][: len(FILES[name]) * 2 // 3]))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hold_picture, range(4)))

    assert max(counts) == expected_count


@pytest.mark.long
@pytest.mark.parametrize("name", CASES)
def test_peak_memory_is_under_one_gigabyte(name):
    peak_bytes, _seconds = measure_case(CASES[name])

    assert peak_bytes < 10**9

"""FITS frames from all-sky cameras."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from labeling.formats import strips
from labeling.formats.errors import NoPictureError, from_extra
from labeling.formats.limits import check_pixels

# No camera exposes for this long by day.
NIGHT_EXPOSURE_SECONDS = 0.5
# The grey, from 0 to 1, at which the middle of the sky is shown.
NIGHT_GREY, DAY_GREY = 0.2, 0.55
# Even a 12-bit sensor gives a day's sky more counts than this.
UNDEREXPOSED = 600
BLACK_PERCENTILE = 0.5
DISPLAY_GAMMA = 2.2
MJD_EPOCH = datetime(1858, 11, 17, tzinfo=UTC)
POSITION_KEYS = (("SITELAT", "SITELONG"), ("OBSLAT", "OBSLONG"), ("OBSGEO-B", "OBSGEO-L"))

warnings.filterwarnings("ignore", module="astropy")


@contextmanager
def opened(file: IO[bytes]) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The first unit that holds an image, and its header over the file's own."""
    fits = from_extra("astropy.io.fits", "fits")
    # astropy logs a warning about most cameras' headers.
    from_extra("astropy", "fits").log.setLevel("ERROR")
    units = fits.open(file, memmap=False, ignore_missing_end=True)
    unit = next((u for u in units if u.is_image and len(u.shape) >= 2 and min(u.shape)), None)
    if unit is None:
        raise NoPictureError
    check_pixels(math.prod(unit.shape))
    cards = [*units[0].header.cards, *unit.header.cards]
    for card in cards:
        card.verify("silentfix+ignore")
    yield unit, {card.keyword: card.value for card in cards}


def stamp(header: dict[str, Any]) -> str:
    """The start of the exposure. The standard has it in UTC, unless it names another zone."""
    if (
        "DATE-OBS" not in header
        and isinstance(days := header.get("MJD-OBS"), float)
        and 0 < days < 1e5
    ):
        return (MJD_EPOCH + timedelta(seconds=round(days * 86400))).isoformat()
    text = str(header.get("DATE-OBS", "")).strip().replace("/", "-").replace(" ", "T")
    if "T" not in text:
        clocks = (header.get(key) for key in ("TIME-OBS", "UTSTART", "UT"))
        text += f"T{next(filter(None, clocks), '')}"
    text = re.sub(r"\.(\d+)", lambda match: f".{match[1]:0<6.6}", text)
    return text if re.search(r"(Z|[+-]\d\d:\d\d)$", text) else f"{text}Z"


def position(header: dict[str, Any]) -> tuple[float, float] | None:
    for keys in POSITION_KEYS:
        north, east = (header.get(key) for key in keys)
        if isinstance(north, float) and isinstance(east, float):
            return north, (east + 180) % 360 - 180
    return None


def is_series(shape: tuple[int, ...]) -> bool:
    """Three planes are a picture's colours."""
    return math.prod(sorted(shape)[:-2]) not in (1, 3)


class Frame:
    """The first frame of `unit`, which is read from the file one strip at a time."""

    def __init__(self, unit: Any, header: dict[str, Any]) -> None:
        self._unit, self._header = unit, header
        shape = unit.shape[-3:]
        # The indexes that precede the row in `unit.section`.
        self._leading: tuple[int | slice, ...] = (0,) * (len(unit.shape) - len(shape))
        self._is_planar = len(shape) == 3 and shape[0] == 3 and shape[-1] != 3
        if len(shape) == 3 and shape[-1] != 3:
            self._leading += (slice(None) if self._is_planar else 0,)
            shape = shape[1:]
        self.size: strips.Size = shape[1], shape[0]
        pattern = str(header.get("BAYERPAT", "")).strip().upper()
        is_mosaic = len(shape) == 2 and not self._is_planar and min(shape) > 1
        self._pattern = pattern if is_mosaic and sorted(pattern) == sorted("RGGB") else ""
        # The side of the block of sensor pixels that gives one value.
        self._cell = 2 if self._pattern else 1

    def render(self, at_least: int | None) -> Image.Image:
        """Return the frame upright, as mode L or RGB. With `at_least`, a large one is shrunk."""
        width, height = self.size
        factor = strips.get_shrink_factor(self.size, at_least)
        value_factor = max(1, factor // self._cell)
        tone = self._measure_tone()

        def render_strip(values: NDArray[Any]) -> Image.Image:
            shrunk = strips.shrink_values(values, value_factor)
            levels = 255 * tone.apply(shrunk) if tone else shrunk
            return Image.fromarray(levels.round().astype(np.uint8))

        divisor = self._cell * value_factor
        parts = map(render_strip, self._iter_values(value_factor))
        pixels = strips.join_strips(parts, (width // divisor, height // divisor))
        if self._pattern:
            pixels = pixels.resize((width // factor, height // factor), Image.Resampling.BILINEAR)
        top_down = str(self._header.get("ROWORDER", "")).startswith("TOP")
        return pixels if top_down else pixels.transpose(Image.Transpose.FLIP_TOP_BOTTOM)

    def _read_rows(self, rows: range) -> NDArray[Any]:
        data: NDArray[Any] = self._unit.section[(*self._leading, slice(rows.start, rows.stop))]
        return np.moveaxis(data, 0, -1) if self._is_planar else data

    def _iter_values(self, multiple: int) -> Iterator[NDArray[Any]]:
        # Whole tiles, because a compressed tile is decompressed for each strip that overlaps it.
        tile_shape = getattr(self._unit, "tile_shape", None)
        tile_rows = int(tile_shape[len(self._leading)]) if tile_shape is not None else 1
        for rows in strips.iter_row_ranges(self.size, math.lcm(multiple * self._cell, tile_rows)):
            data = self._read_rows(rows)
            if self._pattern:
                yield _demosaic(data.astype(np.float32), self._pattern)
            else:
                is_compact = data.dtype.kind == "u" and data.itemsize <= 2
                yield data if is_compact else data.astype(np.float32)

    def _measure_tone(self) -> "Tone | None":
        """Return the frame's tone curve, or None for 8-bit values, which are shown as they are."""
        if (dtype := self._read_rows(range(1)).dtype) == np.uint8:
            return None
        step = max(1, strips.get_sample_step(self.size) // self._cell)
        sample = strips.collect_sample(self._iter_values(step), self.size[1] // self._cell, step)
        return _fit_tone(sample, _sky_grey(self._header), dtype)


def _demosaic(values: NDArray[np.float32], pattern: str) -> NDArray[np.float32]:
    """One colour pixel for each two by two."""
    height, width = (side // 2 * 2 for side in values.shape)
    sites = [values[row:height:2, column:width:2] for row in (0, 1) for column in (0, 1)]
    named = list(zip(pattern, sites, strict=True))
    planes = [np.mean([site for name, site in named if name == c], axis=0) for c in "RGB"]
    return np.stack(planes, axis=-1)


def _sky_grey(header: dict[str, Any]) -> float | None:
    """A camera sets its exposure to fill the sensor, so only the exposure tells night from day."""
    try:
        seconds = float(header.get("EXPTIME", header.get("EXPOSURE")))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    seconds *= {"ms": 1e-3, "us": 1e-6}.get(str(header.get("EXPUNIT")).strip().lower(), 1)
    return NIGHT_GREY if seconds >= NIGHT_EXPOSURE_SECONDS else DAY_GREY


@dataclass(frozen=True)
class Tone:
    """A curve that maps `black` to 0 and `black + unit` to `grey`, and then approaches 1."""

    black: float
    unit: float
    grey: float

    def apply(self, values: NDArray[np.float32]) -> NDArray[np.floating]:
        levels = np.where(np.isfinite(values), values - self.black, 0).clip(0) / self.unit
        toned: NDArray[np.floating] = 1 - np.float32(1 - self.grey) ** levels
        return toned


def _select_finite(values: NDArray[Any]) -> NDArray[Any]:
    is_finite = np.isfinite(values)
    return values if is_finite.all() else values[is_finite]


def _fit_tone(sample: NDArray[Any], grey: float | None, dtype: np.dtype) -> Tone:
    """Return the curve that shows the sky's median as `grey`. This reorders `sample`."""
    finite = _select_finite(sample)
    if not finite.size:
        return Tone(black=0, unit=1, grey=NIGHT_GREY)
    # A fisheye's corners are black, so the sky is looked for in the middle.
    middle_ranges = tuple(slice(side // 4, side - side // 4) for side in sample.shape[:2])
    middle = _select_finite(sample[middle_ranges])
    sky = float(np.median(middle if middle.size else finite))
    percentiles = [BLACK_PERCENTILE, 100 - BLACK_PERCENTILE]
    black, bright = np.percentile(finite, percentiles, overwrite_input=True)
    if grey is None:
        full = 1 if dtype.kind == "f" and bright <= 1 else 65535
        grey = min(max((max(sky, 0) / full) ** (1 / DISPLAY_GAMMA), NIGHT_GREY), DAY_GREY)
    elif dtype.kind != "f" and sky < UNDEREXPOSED:
        grey = NIGHT_GREY
    # A flat sky has no spread of its own to go by.
    unit = sky - black if sky > black else (finite.max() - black) / 20 or 1
    return Tone(black, unit, grey)

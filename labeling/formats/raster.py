"""Converting the pixels of a file that Pillow opens to 8 bits, one strip at a time."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile

from labeling.formats import png, strips

# The share of pixels, in percent, that the stretch of a deep picture clips at each end.
STRETCH_CLIP = 0.1
# Of 16-bit colour Pillow keeps the upper 8 bits. Below this, they are a 12- or 14-bit sensor's.
DIM = 64
DEEP_COLOUR = re.compile(r"RGB[AX]?;16[BLN]")


class Raster:
    """The first frame of `stored`, which was opened from `file` and has not been loaded.

    A large PNG is streamed from the file. Any other picture is loaded whole.
    """

    def __init__(self, stored: ImageFile.ImageFile, file: IO[bytes]) -> None:
        self._stored, self._file = stored, file
        tile_arguments = str(stored.tile[0].args) if stored.tile else ""
        self._is_deep_colour = bool(DEEP_COLOUR.search(tile_arguments))
        self._is_streamed = strips.is_large(stored.size) and png.is_streamable(stored)
        if not self._is_streamed:
            stored.load()

    @cached_property
    def is_dim_colour(self) -> bool:
        """Whether this is 16-bit colour whose upper 8 bits alone would look black."""
        return self._is_deep_colour and all(
            np.asarray(_to_rgb(strip)).max() < DIM for strip in self._iter_strips(1)
        )

    def render(self, at_least: int | None) -> Image.Image:
        """Return the pixels as mode L or RGB, without applying the EXIF orientation.

        The result can be `stored` itself. With `at_least`, a large picture is shrunk.
        """
        stored = self._stored
        factor = strips.get_shrink_factor(stored.size, at_least)
        if stored.mode.startswith(("I", "F")) or self.is_dim_colour:
            low, high = self._measure_range()
            parts = (
                _stretch(strips.shrink_values(values, factor), low, high)
                for values in self._iter_values(factor)
            )
        elif stored.mode in ("L", "RGB") and not (
            stored.has_transparency_data or self._is_streamed or factor > 1
        ):
            return stored
        else:
            parts = (_to_rgb(strip).reduce(factor) for strip in self._iter_strips(factor))
        return strips.join_strips(parts, (stored.width // factor, stored.height // factor))

    def _iter_strips(self, multiple: int) -> Iterator[Image.Image]:
        row_ranges = strips.iter_row_ranges(self._stored.size, multiple)
        if not self._is_streamed:
            return (_crop_rows(self._stored, rows) for rows in row_ranges)
        return map(self._unpack, png.iter_raw_strips(self._file, self._stored, row_ranges))

    def _unpack(self, raw: NDArray[np.uint8]) -> Image.Image:
        stored, size = self._stored, (raw.shape[1], raw.shape[0])
        strip = Image.frombytes(stored.mode, size, raw.tobytes(), "raw", stored.tile[0].args)
        strip.info = stored.info
        return strip

    def _iter_values(self, multiple: int) -> Iterator[NDArray[Any]]:
        """Yield each strip's values at their full bit depth."""
        row_ranges = strips.iter_row_ranges(self._stored.size, multiple)
        if not self._is_deep_colour:
            for values in map(np.asarray, self._iter_strips(multiple)):
                is_16_bit = values.itemsize == 2
                yield values if is_16_bit else np.nan_to_num(np.float32(values), posinf=0, neginf=0)
        elif self._is_streamed:
            for raw in png.iter_raw_strips(self._file, self._stored, row_ranges):
                yield _combine_bytes(self._unpack(raw), raw[:, :, 1:6:2])
        else:
            for rows in row_ranges:
                lower = np.asarray(_crop_rows(self._lower_bytes, rows).convert("RGB"))
                yield _combine_bytes(_crop_rows(self._stored, rows), lower)

    @cached_property
    def _lower_bytes(self) -> Image.Image:
        """Told that the bytes come in the other order, Pillow keeps the lower 8 bits instead."""

        def swap_byte_order(part: Any) -> Any:
            if isinstance(part, tuple):
                return (swap_byte_order(part[0]), *part[1:])
            return part[:-1] + ("L" if part.endswith("B") else "B")

        with Image.open(self._file, formats=[str(self._stored.format)]) as reopened:
            reopened.tile = [
                tile._replace(args=swap_byte_order(tile.args)) for tile in reopened.tile
            ]
            reopened.load()
            return reopened

    def _measure_range(self) -> tuple[Any, Any]:
        """Return the values that become black and white. Sensors fill little of the range."""
        step = strips.get_sample_step(self._stored.size)
        sample = strips.collect_sample(self._iter_values(step), self._stored.height, step)
        low, high = np.percentile(sample, [STRETCH_CLIP, 100 - STRETCH_CLIP], overwrite_input=True)
        if high <= low:
            low, high = np.float32(sample.min()), np.float32(sample.max())
        return (low, high) if low < high else (0, 65535)


def _crop_rows(pixels: Image.Image, rows: range) -> Image.Image:
    return pixels.crop((0, rows.start, pixels.width, rows.stop))


def _combine_bytes(upper: Image.Image, lower: NDArray[np.uint8]) -> NDArray[np.uint16]:
    values = np.asarray(_to_rgb(upper), dtype=np.uint16) << 8 | lower
    return values.astype(np.uint16, copy=False)


def _to_rgb(pixels: Image.Image) -> Image.Image:
    if pixels.has_transparency_data:
        background = Image.new("RGBA", pixels.size, "black")
        return Image.alpha_composite(background, pixels.convert("RGBA")).convert("RGB")
    return pixels if pixels.mode in ("L", "RGB") else pixels.convert("RGB")


def _stretch(values: NDArray[np.float32], low: Any, high: Any) -> Image.Image:
    return Image.fromarray(np.clip((values - low) * (255 / (high - low)), 0, 255).astype(np.uint8))

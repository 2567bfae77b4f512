"""Finding near copies by a strict perceptual hash."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

# Of 64 bits. Resizing or saving again changes up to about this many; another scene about 32.
MAX_DISTANCE = 4
_GRID = 32
_COSINES = np.cos(np.pi * np.outer(np.arange(8), np.arange(_GRID) + 0.5) / _GRID)


def perceptual_hash(pixels: Pillow.Image) -> int:
    """Which of the 8x8 lowest frequencies lie above their median, as a signed 64-bit number."""
    grey = np.asarray(pixels.convert("L").resize((_GRID, _GRID), Pillow.Resampling.BOX))
    # Rounding keeps a flat picture's hash from being floating-point noise.
    frequencies = np.round(_COSINES @ grey @ _COSINES.T, 3)
    return int.from_bytes(np.packbits(frequencies > np.median(frequencies)).tobytes(), signed=True)


def distances(hashes: NDArray[np.int64], value: int) -> NDArray[np.uint8]:
    return np.bitwise_count((hashes ^ value).view(np.uint64))

"""Processing a picture in horizontal strips, so that temporary arrays stay small."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from labeling.formats import limits

Size = tuple[int, int]
STRIP_PIXELS = 1_000_000


def is_large(size: Size) -> bool:
    return math.prod(size) > limits.LARGE_PIXELS


def get_sample_step(size: Size) -> int:
    """Return the stride that leaves about SHRUNK_PIXELS of a large picture, and 1 for others."""
    return math.ceil(math.sqrt(math.prod(size) / limits.SHRUNK_PIXELS)) if is_large(size) else 1


def get_shrink_factor(size: Size, at_least: int | None) -> int:
    """Return the divisor of both sides, such that the shorter keeps `at_least` pixels."""
    if at_least is None:
        return 1
    return max(1, min(get_sample_step(size), min(size) // max(at_least, 1)))


def iter_row_ranges(size: Size, multiple: int) -> Iterator[range]:
    """Yield each strip's rows. Each strip but the last has a multiple of `multiple` rows."""
    width, height = size
    row_count = max(1, STRIP_PIXELS // (width * multiple)) * multiple
    return (range(top, min(top + row_count, height)) for top in range(0, height, row_count))


def collect_sample(strips: Iterable[NDArray[Any]], height: int, step: int) -> NDArray[Any]:
    """Return every `step`th row and column of `strips`, which have `height` rows in total."""
    sample, top = None, 0
    for strip in strips:
        part = strip[::step, ::step]
        if sample is None:
            sample = np.empty((math.ceil(height / step), *part.shape[1:]), part.dtype)
        sample[top : top + len(part)] = part
        top += len(part)
    assert sample is not None
    return sample


def shrink_values(values: NDArray[Any], factor: int) -> NDArray[np.float32]:
    """Return the mean of each block of `factor` by `factor`. Partial blocks are dropped."""
    if factor == 1:
        return values.astype(np.float32)
    height, width = (side // factor * factor for side in values.shape[:2])
    rows = sum(values[offset:height:factor].astype(np.float32) for offset in range(factor))
    total = sum(np.asarray(rows)[:, offset:width:factor] for offset in range(factor))
    return np.asarray(total / factor**2, dtype=np.float32)


def join_strips(strips: Iterable[Image.Image], size: Size) -> Image.Image:
    """Return an image of `size` with `strips` pasted from top to bottom."""
    joined, top = None, 0
    for strip in strips:
        joined = joined or Image.new(strip.mode, size)
        joined.paste(strip, (0, top))
        top += strip.height
    assert joined is not None
    return joined

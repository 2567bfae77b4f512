"""Painting with arrays: fractal noise, soft edges and layers of colour."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Field = NDArray[Any]
SIDE = 384
# Coordinates from 0 to 1, downward and rightward; then the same from the centre, as polar ones.
Y, X = np.mgrid[0 : 1 : SIDE * 1j, 0 : 1 : SIDE * 1j].astype(np.float32)
RADIUS = np.hypot(X - 0.5, Y - 0.5) * 2
ANGLE = np.arctan2(Y - 0.5, X - 0.5)


def noise(rng: np.random.Generator, across: int, down: int = 0, octaves: int = 5) -> Field:
    """Fractal noise with mean 0 and spread 1, and about so many blobs in each direction."""
    total = np.zeros((SIDE, SIDE), dtype=np.float32)
    for octave in range(octaves):
        shape = [min(SIDE, cells << octave) for cells in (down or across, across)]
        grid = Image.fromarray(rng.standard_normal(shape, dtype=np.float32))
        total += np.asarray(grid.resize((SIDE, SIDE), Image.Resampling.BICUBIC)) * 0.55**octave
    return np.asarray((total - total.mean()) / total.std())


def ramp(field: Field, low: float, high: float) -> Field:
    """0 below `low`, 1 above `high`, and smooth between."""
    step = np.clip((field - low) / (high - low), 0, 1)
    return np.asarray(step * step * (3 - 2 * step))


def layer(ground: Field | Sequence[float], colour: Field | Sequence[float], cover: Field) -> Field:
    return np.asarray(ground + np.subtract(colour, ground) * cover[..., None], dtype=np.float32)


def grey(level: Field) -> Field:
    return np.asarray(level[..., None] * np.array([0.97, 0.99, 1.03]))


def blue_sky(rng: np.random.Generator, lowness: Field) -> Field:
    zenith = np.add((45, 105, 195), rng.uniform(-18, 18))
    return layer(zenith, (165, 198, 232), np.clip(lowness, 0, 1) ** 2)


def picture(colours: Field) -> Image.Image:
    return Image.fromarray(np.clip(colours, 0, 255).astype(np.uint8))

"""Synthetic radar sweeps, with and without faults."""

import numpy as np
from PIL import Image

from labeling.demo.paint import ANGLE, RADIUS, SIDE, Field, noise, picture

# One colour for each 5 dBZ, from no echo upward.
SCALE = np.array(
    [
        *[(0, 0, 0), (4, 233, 231), (1, 159, 244), (3, 0, 244), (2, 253, 2), (1, 197, 1)],
        *[(0, 142, 0), (253, 248, 2), (229, 188, 0), (253, 149, 0), (253, 0, 0), (188, 0, 0)],
    ]
)


def draw(key: str, rng: np.random.Generator) -> Image.Image:
    dbz = 17 * (noise(rng, 4, octaves=6) - rng.uniform(0.2, 1.3))
    if key == "abnormal":
        strength = 14 + 22 * RADIUS + 3 * rng.standard_normal((SIDE, SIDE))
        dbz = np.where(_fault(rng), np.maximum(dbz, strength), dbz)
    steps = np.clip(dbz // 5, 0, len(SCALE) - 1).astype(int) * (RADIUS < 1)
    colours = SCALE[steps]
    colours[(np.abs((RADIUS * 3 + 0.5) % 1 - 0.5) < 0.008) & (RADIUS < 1.1)] = 80
    return picture(colours)


def _fault(rng: np.random.Generator) -> Field:
    def sector(half_width: float) -> Field:
        return np.asarray(np.cos(ANGLE - rng.uniform(0, 2 * np.pi)) > np.cos(half_width))

    faults = {
        "spokes": np.any([sector(rng.uniform(0.01, 0.035)) for _ in range(4)], axis=0),
        "sector": sector(rng.uniform(0.15, 0.5)),
        "ring": np.abs(RADIUS - rng.uniform(0.3, 0.85)) < 0.025,
        "spiral": np.cos(2 * ANGLE + rng.uniform(8, 16) * RADIUS) > 0.96,
    }
    return np.asarray(faults[str(rng.choice(list(faults)))])

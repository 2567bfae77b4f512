"""Synthetic frames from a fisheye camera."""

import numpy as np
from PIL import Image

from labeling.demo.paint import (
    RADIUS,
    SIDE,
    Field,
    X,
    Y,
    blue_sky,
    grey,
    layer,
    noise,
    picture,
    ramp,
)

WHITE = (255, 255, 255)


def draw(key: str, rng: np.random.Generator) -> Image.Image:
    sky = _night(rng) if key == "dark" else _day(key, rng)
    horizon = RADIUS + 0.012 * noise(rng, 20, octaves=2)
    return picture(layer(sky, (0, 0, 0), ramp(horizon, 0.94, 0.96)))


def _night(rng: np.random.Generator) -> Field:
    glow = layer((6, 8, 18), (42, 36, 34), ramp(RADIUS + 0.1 * noise(rng, 3), 0.4, 1.1))
    return layer(glow, WHITE, (rng.random((SIDE, SIDE)) < 0.002) * rng.random((SIDE, SIDE)))


def _day(key: str, rng: np.random.Generator) -> Field:
    from_sun = np.hypot(X - rng.uniform(0.25, 0.75), Y - rng.uniform(0.25, 0.75))
    glare = rng.uniform(0.3, 0.42) if key == "overlight" else 0.02
    sky = layer(blue_sky(rng, RADIUS), WHITE, 1 - ramp(from_sun, glare, glare * 1.3 + 0.07))
    if key in ("bluesky", "overlight"):
        return sky
    clouds = noise(rng, 5)
    edge = rng.uniform(-0.2, 0.9) if key == "cloudimage" else -4
    sky = layer(sky, grey(235 - 16 * (clouds - edge)), ramp(clouds, edge, edge + 0.5))
    for x, y, size in rng.random((45 if key == "rain_snow" else 0, 3)):
        drop = np.hypot(X - x, Y - y) / (0.012 + 0.025 * size)
        inside = drop < 1
        sky[inside] *= (0.85 - 9 * (Y - y) - 0.25 * drop**4)[inside][:, None] + 0.15
    return sky

"""Synthetic photographs of six cloud genera."""

import numpy as np
from PIL import Image

from labeling.demo.paint import Field, X, Y, blue_sky, grey, layer, noise, picture, ramp

WHITE = (250, 250, 252)


def draw(key: str, rng: np.random.Generator) -> Image.Image:
    sky = SKIES[key](blue_sky(rng, Y), rng)
    hills = Y + 0.015 * noise(rng, 4, 1) - rng.uniform(0.88, 0.96)
    return picture(layer(sky, (38, 52, 42), ramp(hills, 0, 0.006)))


def _cirrus(sky: Field, rng: np.random.Generator) -> Field:
    fibres = noise(rng, 2, 30)
    rows = (Y + rng.uniform(-0.5, 0.5) * X + 0.04 * noise(rng, 2, octaves=1)) * len(fibres)
    bent = np.take_along_axis(fibres, rows.astype(int) % len(fibres), axis=0)
    return layer(sky, WHITE, 0.8 * ramp(bent + noise(rng, 3), 0, 3))


def _stratus(sky: Field, rng: np.random.Generator) -> Field:
    return grey(rng.uniform(165, 205) + 18 * Y + 3 * noise(rng, 2, 4))


def _stratocumulus(sky: Field, rng: np.random.Generator) -> Field:
    lumps = noise(rng, 4, int(rng.integers(6, 10)))
    return layer(sky, grey(225 - 105 * ramp(lumps, -1.2, 1.5)), ramp(lumps, -1.5, -0.9))


def _cumulus(sky: Field, rng: np.random.Generator) -> Field:
    billows = noise(rng, 14, octaves=4)
    for base in np.sort(rng.uniform(0.35, 0.82, rng.integers(3, 6)))[::-1]:
        size = rng.uniform(0.2, 0.34) * (1.15 - base)
        dome = 1 - np.hypot((X - rng.uniform(0.1, 0.9)) / 1.25, Y - base) / size + 0.09 * billows
        cover = ramp(dome, 0, 0.08) * ramp(base - Y + 0.003 * billows, 0, 0.015)
        sky = layer(sky, grey(170 + 76 * ramp((base - Y) / size + 0.07 * billows, 0, 0.5)), cover)
    return sky


def _nimbostratus(sky: Field, rng: np.random.Generator) -> Field:
    rain = 4 * noise(rng, 30, 1, octaves=2) * Y
    return grey(rng.uniform(70, 100) + 35 * Y + 11 * noise(rng, 3, 5) * (1.2 - Y) + rain)


def _altocumulus(sky: Field, rng: np.random.Generator) -> Field:
    across = int(rng.integers(18, 28))
    pieces = noise(rng, across, across * 3 // 2, octaves=3) + 0.4 * noise(rng, 2, octaves=1)
    return layer(sky, grey(246 - 45 * ramp(pieces, 0.5, 2.2)), ramp(pieces, -0.4, 0.7))


SKIES = {
    "cirrus": _cirrus,
    "stratus": _stratus,
    "stratocumulus": _stratocumulus,
    "cumulus": _cumulus,
    "nimbostratus": _nimbostratus,
    "altocumulus": _altocumulus,
}

"""Synthetic frames from an infrared street camera."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from labeling.demo.paint import SIDE, Y, grey, layer, noise, picture

# For each class: the number of streaks, and how far the rain veils the background.
RAIN = {
    "none": (0, 0.0),
    "light": (45, 0.03),
    "moderate": (300, 0.1),
    "heavy": (1200, 0.3),
    "violent": (3500, 0.6),
}


def draw(key: str, rng: np.random.Generator) -> Image.Image:
    count, veil = RAIN[key]
    street = np.asarray(_street(rng)) + 4 * noise(rng, 60, octaves=2) + 25 * Y
    streaks = Image.new("L", (SIDE, SIDE))
    pen, slant = ImageDraw.Draw(streaks), rng.uniform(-0.3, 0.3)
    for x, y, nearness in rng.random((round(count * rng.uniform(0.7, 1.3)), 3)):
        x, y, length = x * SIDE, y * SIDE - 20, 12 + 34 * nearness
        pen.line((x, y, x + slant * length, y + length), fill=int(70 + 150 * nearness))
    cover = np.asarray(streaks.filter(ImageFilter.GaussianBlur(0.6))) / 255
    return picture(layer(grey(street + (130 - street) * veil), (235, 235, 235), cover))


def _street(rng: np.random.Generator) -> Image.Image:
    scene = Image.new("L", (SIDE, SIDE), 18)
    pen, ground = ImageDraw.Draw(scene), int(SIDE * rng.uniform(0.65, 0.8))
    pen.rectangle((0, ground, SIDE, SIDE), fill=60)
    for left in range(-20, SIDE, 80):
        top, width = int(rng.integers(30, ground - 60)), int(rng.integers(50, 78))
        pen.rectangle((left, top, left + width, ground), fill=int(rng.integers(32, 75)))
        for x in range(left + 8, left + width - 12, 18):
            for y in range(top + 10, ground - 20, 26):
                pen.rectangle((x, y, x + 9, y + 13), fill=int(rng.choice([20, 24, 150])))
    return scene.filter(ImageFilter.GaussianBlur(0.8))

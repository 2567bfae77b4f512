"""Larger and more pictures, made from a set's own."""

from pathlib import Path

import numpy as np
from PIL import Image

LARGE = (4000, 3000)


def enlarge(files: list[Path], folder: Path) -> list[Path]:
    """With a sensor's noise, so that they are as large and as slow to decode as a camera's."""
    noise = np.random.default_rng(0).normal(0, 3, (*LARGE[::-1], 1)).astype(np.int16)
    for number, file in enumerate(files):
        pixels = np.asarray(Image.open(file).convert("RGB").resize(LARGE)) + noise
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(
            folder / f"{number}.jpg", quality=90
        )
    return sorted(folder.iterdir())


def multiply(files: list[Path], folder: Path, count: int) -> None:
    """Each is turned by another angle, so that no two have the same bytes."""
    for number in range(count):
        turn, place = divmod(number, len(files))
        (day := folder / f"{number // 1000}").mkdir(parents=True, exist_ok=True)
        Image.open(files[place]).convert("RGB").rotate(7 * turn).save(day / f"{number}.jpg")

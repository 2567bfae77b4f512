"""Showing a model only the part of a frame that counts."""

from dataclasses import replace
from typing import IO

from PIL import Image

from inference.blueprint import WHOLE, Pixels, Preprocessing
from labeling.formats import pictures
from labeling.regions import Region


def steps_for(steps: Preprocessing, region: Region | None) -> Preprocessing:
    """A source's region takes the place of a recipe's own crop."""
    return replace(steps, box=WHOLE) if region else steps


def decode_side(steps: Preprocessing, region: Region | None) -> int:
    return (replace(steps, box=region.box) if region else steps).decode_side


def cut(pixels: Image.Image, region: Region | None) -> Image.Image:
    return region.cut(pixels) if region else pixels


def prepared(pixels: Image.Image, steps: Preprocessing, region: Region | None) -> Pixels:
    return steps_for(steps, region).apply(cut(pixels, region))


def prepare(file: IO[bytes], steps: Preprocessing, region: Region | None) -> Pixels:
    return prepared(
        pictures.decode(file, at_least=decode_side(steps, region)).pixels, steps, region
    )

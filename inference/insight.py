"""Where a model looked in a picture, and what a convolutional network's early layer saw."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor, nn

from inference.backbone.embedder import HeadOnBackbone
from inference.blueprint import Box, Pixels, Preprocessing
from inference.head import Floats
from inference.network import Network

# Zhang and Yan show 12 of GoogLeNet's 192 maps of 56x56: its last with a side of at least this.
EARLY_SIDE, SHOWN_MAPS = 50, 12
# A coarser map than this would say little about where.
LEAST_SIDE = 4
# Each cover hides two by two cells of a grid of this side.
CELLS = 7
LONGEST_SIDE = 640


@dataclass(frozen=True)
class Insight:
    method: Literal["gradient", "covering"]
    # Over the part of the picture that the model sees, from 0 to 1.
    heat: Floats
    box: Box
    maps: list[Image.Image]
    # How many maps the early layer has.
    channels: int


def look(
    model: Network | HeadOnBackbone, steps: Preprocessing, prepared: Pixels, column: int
) -> Insight:
    """The evidence for the class in this column."""
    height, width = prepared.shape[:2]
    rows, columns = slice(0, height), slice(0, width)
    if isinstance(model, Network):
        rows, columns = model.blueprint.window
    left, top, right, bottom = steps.box
    xs = [left + (right - left) * x / width for x in (columns.start, columns.stop)]
    ys = [top + (bottom - top) * y / height for y in (rows.start, rows.stop)]
    box = (xs[0], ys[0], xs[1], ys[1])
    if isinstance(model, Network) and _is_convolutional(model):
        heat, early = _by_gradient(model, prepared, column)
        return Insight("gradient", _to_one(heat), box, _liveliest(early), len(early))
    heat = _by_covering(model, prepared, column, rows, columns)
    return Insight("covering", _to_one(heat), box, [], 0)


def _is_convolutional(network: Network) -> bool:
    """A transformer has one convolution, which only cuts its patches."""
    return sum(isinstance(module, nn.Conv2d) for module in network.modules()) > 1


def _by_gradient(network: Network, prepared: Pixels, column: int) -> tuple[Floats, Tensor]:
    """The last feature maps times their gradients, and an early layer's maps.

    That is Grad-CAM where the maps are pooled, and stays right where dense layers read them whole.
    """
    outputs: list[Tensor] = []

    def note(_module: nn.Module, _inputs: Any, output: Any) -> None:
        if isinstance(output, Tensor) and output.ndim == 4 and output.shape[2] == output.shape[3]:
            outputs.append(output)

    batch = torch.tensor(prepared[None], device=network.device)
    inputs = network.scale(network.centre_crops(batch)).requires_grad_()
    with nn.modules.module.register_module_forward_hook(note):
        logits = network.body(inputs)[0]
    maps = [each for each in outputs if each.shape[1] > 3]
    last = [each for each in maps if each.shape[2] >= LEAST_SIDE][-1]
    (gradient,) = torch.autograd.grad(logits[column] - logits.mean(), last)
    early = [each for each in maps if each.shape[2] >= EARLY_SIDE] or maps[:1]
    return (gradient * last).sum(dim=1)[0].detach().cpu().numpy(), early[-1][0].detach().cpu()


def _by_covering(
    model: Network | HeadOnBackbone, prepared: Pixels, column: int, rows: slice, columns: slice
) -> Floats:
    """How far the class's odds fall when each part is painted over with the mean colour."""
    ys, xs = (np.linspace(s.start, s.stop, CELLS + 1).round().astype(int) for s in (rows, columns))
    places = list(product(range(CELLS - 1), repeat=2))
    pictures = np.repeat(prepared[None], len(places) + 1, axis=0)
    for picture, (y, x) in zip(pictures, places, strict=False):
        picture[ys[y] : ys[y + 2], xs[x] : xs[x + 2]] = prepared.mean(axis=(0, 1))
    chances = model.probabilities(list(pictures)).astype(float) + 1e-12
    odds = np.log(chances[:, column] / np.delete(chances, column, axis=1).sum(axis=1))
    falls, covers = np.zeros((2, CELLS, CELLS))
    for each, (y, x) in zip(odds, places, strict=False):
        falls[y : y + 2, x : x + 2] += odds[-1] - each
        covers[y : y + 2, x : x + 2] += 1
    heat: Floats = falls / covers
    return heat


def _to_one(heat: Floats) -> Floats:
    """Evidence against the class isn't shown."""
    scaled: Floats = np.maximum(heat, 0) / max(float(heat.max()), 1e-12)
    return scaled


def _liveliest(early: Tensor) -> list[Image.Image]:
    chosen = early[early.flatten(1).std(dim=1).argsort(descending=True)[:SHOWN_MAPS]].numpy()
    return [_grey(_to_one(each - each.min())) for each in chosen]


def _grey(values: Floats) -> Image.Image:
    return Image.fromarray((values * 255).round().astype(np.uint8))


def heat_map(pixels: Image.Image, insight: Insight) -> Image.Image:
    """The picture in grey, darker where the model doesn't see it, and glowing with the evidence."""
    shown = ImageOps.contain(pixels, (LONGEST_SIDE, LONGEST_SIDE)).convert("L").convert("RGB")
    left, top, right, bottom = np.multiply(insight.box, shown.size * 2).round().astype(int).tolist()
    seen = shown.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
    heat = _grey(insight.heat).resize(seen.size, Image.Resampling.BICUBIC)
    glow = ImageOps.colorize(heat, black="#5a0f70", mid="#e8502a", white="#fff7a0")
    seen.paste(glow, mask=heat.point(lambda value: round((value / 255) ** 0.7 * 215)))
    shown = shown.point(lambda value: value // 3)
    shown.paste(seen, (left, top))
    return shown

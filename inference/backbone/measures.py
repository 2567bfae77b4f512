"""What networks made for everyday photographs overlook: rays, absolute colour, and fine grain."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

# The polar view has a row for each degree. It leaves out the centre, where all rays meet.
AZIMUTHS, RANGES, NEAREST = 360, 96, 0.15
# A ray is measured against its neighbours at these many degrees to either side.
SOLID_WIDTHS, DOTTED_WIDTHS = (2, 5, 12), (4, 10)
# The degrees and ranges over which a ray's dots are joined.
JOIN = (3, 7)
STRONGEST = 12
# Keeps the ratios of an empty picture finite.
FAINT = 0.005
# Histograms are taken of blocks of this side.
BLOCK = 4


class Rays(nn.Module):
    """Lines and gaps that point at the centre, such as interference in a radar sweep.

    Turning the picture doesn't change these figures.
    """

    def __init__(self) -> None:
        super().__init__()
        angles = torch.arange(AZIMUTHS)[:, None] * (2 * math.pi / AZIMUTHS)
        radii = torch.linspace(NEAREST, 1, RANGES)
        self.grid = nn.Buffer(torch.stack([radii * angles.sin(), -radii * angles.cos()], dim=-1))

    def forward(self, prepared: Tensor) -> Tensor:
        # Weak echo counts as much as strong echo.
        lit = (_planes(prepared).amax(dim=1, keepdim=True) * 4).clamp(max=1)
        grid = self.grid.expand(lit.shape[0], -1, -1, -1)
        polar = functional.grid_sample(lit, grid, align_corners=False)
        joined = functional.max_pool2d(polar, JOIN, 1, (JOIN[0] // 2, JOIN[1] // 2))
        profiles = torch.cat(_rays(polar, SOLID_WIDTHS) + _rays(joined, DOTTED_WIDTHS), dim=1)
        top, mean = profiles.topk(STRONGEST).values, profiles.mean(dim=2)
        strengths = torch.cat([top[..., 0], top.mean(dim=2), mean], dim=1).sqrt()
        ratios = [(top[..., 0] + FAINT) / (rest + FAINT) for rest in (mean, top[..., -1])]
        return torch.cat([strengths, torch.cat(ratios, dim=1).log()], dim=1)


class Colour(nn.Module):
    """Histograms of brightness, and of the blue-to-red ratio that tells sky from cloud."""

    def forward(self, prepared: Tensor) -> Tensor:
        blocks = functional.avg_pool2d(_planes(prepared), BLOCK)
        light, red, blue = blocks.mean(dim=1), blocks[:, 0], blocks[:, 2]
        brightness = _histogram(light.sqrt(), torch.ones_like(light), 0, 1, 12)
        blueness = _histogram((blue - red) / (blue + red + 0.02), _lit(light), -0.2, 0.5, 15)
        return torch.cat([brightness, blueness], dim=1)


class Grain(nn.Module):
    """Histograms of local contrast at two scales, which faint rain raises and fog lowers."""

    def forward(self, prepared: Tensor) -> Tensor:
        grey = _planes(prepared).mean(dim=1, keepdim=True)
        light = functional.avg_pool2d(grey, BLOCK)
        scales = functional.avg_pool2d(_contrast(grey), BLOCK), _contrast(light)
        return torch.cat(
            [_histogram((each + 1e-3).log(), _lit(light), -7, -2, 10) for each in scales], dim=1
        )


def _planes(prepared: Tensor) -> Tensor:
    return prepared.permute(0, 3, 1, 2).float() / 255


def _rays(polar: Tensor, widths: tuple[int, ...]) -> list[Tensor]:
    """By azimuth: how much brighter and how much darker than both sides, in all and far out."""
    profiles = []
    for width in widths:
        left, right = polar.roll(width, dims=2), polar.roll(-width, dims=2)
        for excess in (polar - torch.maximum(left, right), torch.minimum(left, right) - polar):
            excess = excess.relu()
            profiles += [excess.mean(dim=3), excess[..., RANGES // 2 :].mean(dim=3)]
    return profiles


def _contrast(grey: Tensor) -> Tensor:
    return (grey - functional.avg_pool2d(grey, 3, 1, 1, count_include_pad=False)).abs()


def _lit(light: Tensor) -> Tensor:
    """A weight that leaves out the black around a fisheye's circle."""
    return (light * 10).clamp(max=1).square()


def _histogram(values: Tensor, weights: Tensor, low: float, high: float, bins: int) -> Tensor:
    """The square roots of the bins' shares. A value is split between the two nearest bins."""
    places = (values.flatten(1).clamp(low, high) - low) * ((bins - 1) / (high - low))
    members = (
        1 - (places[:, None] - torch.arange(bins, device=places.device)[:, None]).abs()
    ).relu()
    weights = weights.flatten(1)[:, None]
    return ((members * weights).sum(dim=2) / (weights.sum(dim=2) + 1)).sqrt()

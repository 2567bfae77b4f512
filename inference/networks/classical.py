"""The papers' baselines as networks, so that they are stored, run and exported like the rest."""

import torch
from torch import Tensor, nn

# A class with no vote is unlikely, not impossible.
STRAY_VOTES = 0.1


class _AmongPoints(nn.Module):
    """Projects raw pixels on their principal components, where training images lie as points."""

    centre: Tensor
    components: Tensor
    points: Tensor
    # A row for each point, and a column for each class.
    weights: Tensor

    def __init__(self, classes: int, pixels: int, components: int, points: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(pixels))
        self.register_buffer("components", torch.zeros(components, pixels))
        self.register_buffer("points", torch.zeros(points, components))
        self.register_buffer("weights", torch.zeros(points, classes))

    def squared_distances(self, pictures: Tensor) -> Tensor:
        own = (pictures.flatten(1) - self.centre) @ self.components.T
        lengths = own.square().sum(dim=1, keepdim=True) + self.points.square().sum(dim=1)
        return lengths - 2 * own @ self.points.T


class NearestNeighbours(_AmongPoints):
    def __init__(self, classes: int, neighbours: int, **shape: int) -> None:
        super().__init__(classes, **shape)
        self._neighbours = neighbours

    def forward(self, pictures: Tensor) -> Tensor:
        _, nearest = self.squared_distances(pictures).topk(self._neighbours, largest=False)
        # Nearer neighbours count a little more, so that they settle ties.
        say = 1 + 1e-3 / torch.arange(1, self._neighbours + 1, device=nearest.device)
        return ((self.weights[nearest] * say[:, None]).sum(dim=1) + STRAY_VOTES).log()


class SupportVectors(_AmongPoints):
    """One machine with a Gaussian kernel for each class, against the rest."""

    intercepts: Tensor

    def __init__(self, classes: int, gamma: float, **shape: int) -> None:
        super().__init__(classes, **shape)
        self.register_buffer("intercepts", torch.zeros(classes))
        self._gamma = gamma

    def forward(self, pictures: Tensor) -> Tensor:
        likeness = (-self._gamma * self.squared_distances(pictures)).exp()
        return likeness @ self.weights + self.intercepts

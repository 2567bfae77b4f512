"""Li and Wang's classifier: Gabor wavelet energies, then one small network for each class."""

import math

import torch
from torch import Tensor, nn

# From the paper, but for the spacing, which our copy has lost. That is the usual one.
SIGMA = 2 * math.pi
K_MAX = math.pi / 2
SPACING = math.sqrt(2)
# ITU-R BT.601, as Pillow has it.
LUMA = (0.299, 0.587, 0.114)


def wavelets(scales: int, orientations: int, height: int, width: int) -> Tensor:
    """Complex kernels, scale by scale. Each is so large that no picture sees its edge."""
    y = torch.arange(1 - height, height, dtype=torch.float64).view(-1, 1)
    x = torch.arange(1 - width, width, dtype=torch.float64).view(1, -1)
    k = (K_MAX / SPACING ** torch.arange(scales, dtype=torch.float64)).view(-1, 1, 1, 1)
    angle = (math.pi / orientations * torch.arange(orientations, dtype=k.dtype)).view(-1, 1, 1)
    envelope = (k / SIGMA) ** 2 * torch.exp(-(k**2) * (x**2 + y**2) / (2 * SIGMA**2))
    wave = torch.exp(1j * k * (x * angle.cos() + y * angle.sin())) - math.exp(-(SIGMA**2) / 2)
    kernels: Tensor = (envelope * wave).flatten(0, 1)
    return kernels


class GaborFeatures(nn.Module):
    """Each filter's mean and deviation of the response's magnitude, the strongest filter first."""

    bank: Tensor
    luma: Tensor

    def __init__(self, scales: int, orientations: int, height: int, width: int) -> None:
        super().__init__()
        kernels = wavelets(scales, orientations, height, width)
        self.register_buffer("bank", torch.cat([kernels.real, kernels.imag]).float().unsqueeze(1))
        self.register_buffer("luma", torch.tensor(LUMA).view(3, 1, 1))
        self._padding = (height - 1, width - 1)

    def forward(self, pictures: Tensor) -> Tensor:
        grey = (pictures * self.luma).sum(dim=1, keepdim=True)
        # This correlates. Convolving would give the complex conjugate, of the same magnitude.
        real, imaginary = nn.functional.conv2d(grey, self.bank, padding=self._padding).chunk(2, 1)
        magnitudes = (real.square() + imaginary.square()).sqrt().flatten(2)
        means, order = magnitudes.mean(dim=2).sort(dim=1, descending=True)
        deviations = magnitudes.std(dim=2, correction=0).gather(1, order)
        return torch.stack([means, deviations], dim=2).flatten(1)


class GaborClassifier(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(
        self,
        classes: int,
        scales: int,
        orientations: int,
        height: int,
        width: int,
        hidden: int,
        gyro: bool,
    ) -> None:
        super().__init__()
        count = 2 * scales * orientations
        self.features = GaborFeatures(scales, orientations, height, width)
        self.register_buffer("centre", torch.zeros(count))
        self.register_buffer("spread", torch.ones(count))
        self.networks = nn.ModuleList(
            nn.Sequential(nn.Linear(count, hidden), nn.Tanh(), nn.Linear(hidden, outputs))
            for outputs in ([1] * classes if gyro else [classes])
        )

    def forward(self, pictures: Tensor) -> Tensor:
        return self.decide(self.features(pictures))

    def decide(self, features: Tensor) -> Tensor:
        """The outputs before their sigmoid, which doesn't change which is the largest."""
        scaled = self.scale(features)
        return torch.cat([network(scaled) for network in self.networks], dim=1)

    def scale(self, features: Tensor) -> Tensor:
        return (features - self.centre) / self.spread

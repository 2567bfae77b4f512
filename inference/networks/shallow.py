"""The two small networks that the all-sky and radar papers train from scratch."""

import math

from torch import Tensor, nn


class Standardise(nn.Module):
    """Each picture on its own. The floor keeps a blank picture from being divided by zero."""

    def forward(self, pictures: Tensor) -> Tensor:
        # The floor is meant for values of 0 to 255, and these are of 0 to 1.
        floor = 1 / math.sqrt(math.prod(pictures.shape[1:])) / 255
        centred = pictures - pictures.mean(dim=(1, 2, 3), keepdim=True)
        return centred / centred.square().mean(dim=(1, 2, 3), keepdim=True).sqrt().clamp(min=floor)


def all_sky(classes: int, side: int, channels: int, hidden: int, dropout: float) -> nn.Module:
    """Cui Shun et al."""

    def block(inputs: int, outputs: int) -> list[nn.Module]:
        return [nn.Conv2d(inputs, outputs, 5, padding=2), nn.ReLU(), nn.MaxPool2d(3, 2, padding=1)]

    def dense(inputs: int, outputs: int) -> list[nn.Module]:
        return [nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(dropout)]

    return nn.Sequential(
        Standardise(),
        *block(3, channels),
        *block(channels, 2 * channels),
        nn.Flatten(),
        *dense(2 * channels * math.ceil(side / 4) ** 2, hidden),
        *dense(hidden, hidden // 2),
        # The paper's softmax layer. The softmax itself is in `Network`.
        nn.Linear(hidden // 2, classes),
    )


def radar(classes: int, side: int, hidden: int, dropout: float) -> nn.Module:
    """Liu Fang et al.: LeNet-5's shape with VGG's kernels."""

    def group(inputs: int, outputs: int) -> list[nn.Module]:
        first, second = (nn.Conv2d(each, outputs, 3, padding="same") for each in (inputs, outputs))
        for convolution in (first, second):
            # With torch's own scale, a mostly black picture fades away over four layers.
            nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")
        return [first, nn.ReLU(), second, nn.ReLU(), nn.MaxPool2d(2)]

    return nn.Sequential(
        *group(3, 20),
        *group(20, 50),
        nn.Flatten(),
        nn.Linear(50 * (side // 4) ** 2, hidden),
        nn.ReLU(),
        nn.Dropout(dropout),
        nn.Linear(hidden, classes),
    )

"""Lin et al.'s rain network: a multi-receptive-field encoder and decoder before a backbone."""

import torch
import torchvision
from torch import Tensor, nn

# What the stem gives, and what ResNet's and DenseNet's first blocks take.
WIDTH = 64
# The paper's table of layers is missing from our copy, so these sizes are our choice.
KERNELS = (1, 3, 5, 7)
LEVELS = 2


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class MultiReceptiveField(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            _convolution(WIDTH, WIDTH // len(KERNELS), kernel) for kernel in KERNELS
        )

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([branch(features) for branch in self.branches], dim=1)


class DecoderLevel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.block = MultiReceptiveField()
        # Our choice: it brings the four joined parts back to the width that comes next.
        self.fuse = _convolution(4 * WIDTH, WIDTH, 1)

    def forward(self, features: Tensor, encoded: Tensor) -> Tensor:
        decoded = self.block(nn.functional.interpolate(features, size=encoded.shape[2:]))
        fused: Tensor = self.fuse(torch.cat([encoded, decoded, decoded, encoded], dim=1))
        return fused


class RainNetwork(nn.Module):
    def __init__(self, classes: int, backbone: str, encoder: bool, decoder: bool) -> None:
        """Without the encoder, plain pooling makes the small features that the decoder needs."""
        super().__init__()
        self.stem = nn.Sequential(_convolution(3, WIDTH, 7, stride=2), nn.MaxPool2d(3, 2, 1))
        self.encoder = nn.ModuleList(
            nn.Sequential(MultiReceptiveField() if encoder else nn.Identity(), nn.MaxPool2d(2))
            for _ in range(LEVELS if encoder or decoder else 0)
        )
        self.decoder = nn.ModuleList(DecoderLevel() for _ in range(LEVELS if decoder else 0))
        self.backbone, channels = _without_stem(backbone)
        self.head = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Conv2d(channels, classes, 1), nn.Flatten()
        )

    def forward(self, pictures: Tensor) -> Tensor:
        encoded = [self.stem(pictures)]
        for level in self.encoder:
            encoded.append(level(encoded[-1]))
        features = encoded.pop()
        for level in self.decoder:
            features = level(features, encoded.pop())
        logits: Tensor = self.head(self.backbone(features))
        return logits


def _without_stem(name: str) -> tuple[nn.Module, int]:
    if name == "densenet121":
        dense = torchvision.models.densenet121()
        return nn.Sequential(*list(dense.features)[4:], nn.ReLU()), dense.classifier.in_features
    build = {"resnet18": torchvision.models.resnet18, "resnet50": torchvision.models.resnet50}[name]
    net = build(zero_init_residual=True)
    return nn.Sequential(net.layer1, net.layer2, net.layer3, net.layer4), net.fc.in_features

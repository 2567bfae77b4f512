"""A recipe's model: a network from prepared pictures to calibrated class probabilities."""

from collections.abc import Sequence

import safetensors.torch
import torch
from torch import Tensor, nn

from inference.blueprint import Blueprint, Pixels
from inference.devices import best_device, in_batches
from inference.head import Floats
from inference.networks import ARCHITECTURES


class Network(nn.Module):
    # Of each colour, on a scale of 0 to 1, as pretrained weights expect them.
    mean: Tensor
    std: Tensor
    # Calibration: the logits are multiplied by it.
    sharpness: Tensor

    def __init__(self, blueprint: Blueprint, classes: Sequence[str]) -> None:
        super().__init__()
        self.blueprint, self.classes = blueprint, list(classes)
        self.preprocessing = blueprint.preprocessing
        self.body = ARCHITECTURES[blueprint.architecture](len(classes), **blueprint.options)
        self.register_buffer("mean", torch.zeros(3, 1, 1))
        self.register_buffer("std", torch.ones(3, 1, 1))
        self.register_buffer("sharpness", torch.ones(()))

    @property
    def device(self) -> torch.device:
        return self.mean.device

    def scale(self, crops: Tensor) -> Tensor:
        """From bytes with the colours first to what the body takes."""
        return (crops.float() / 255 - self.mean) / self.std

    def centre_crops(self, prepared: Tensor) -> Tensor:
        rows, columns = self.blueprint.window
        return prepared[:, rows, columns].permute(0, 3, 1, 2)

    def logits(self, prepared: Tensor) -> Tensor:
        logits: Tensor = self.body(self.scale(self.centre_crops(prepared)))
        return logits

    def forward(self, prepared: Tensor) -> Tensor:
        return (self.logits(prepared) * self.sharpness).softmax(dim=1)

    def probabilities(self, prepared: Sequence[Pixels]) -> Floats:
        return in_batches(self, prepared, self.device)

    def to_bytes(self) -> bytes:
        return safetensors.torch.save(portable(self.state_dict()))

    @classmethod
    def from_bytes(cls, content: bytes, blueprint: Blueprint, classes: Sequence[str]) -> "Network":
        weights = safetensors.torch.load(content)
        # A blueprint that doesn't fit its weights fails here, before it takes any memory.
        with torch.device("meta"):
            cls(blueprint, classes).load_state_dict(weights, assign=True)
        network = cls(blueprint, classes)
        network.load_state_dict(weights)
        return network.eval().requires_grad_(False).to(best_device())


def portable(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Copies, as safetensors takes them: in main memory, in plain order and sharing nothing."""
    return {
        name: tensor.detach().to("cpu", memory_format=torch.contiguous_format, copy=True)
        for name, tensor in tensors.items()
    }

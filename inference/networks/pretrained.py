"""Other people's architectures, with a last layer for our classes. Nothing here loads weights."""

from typing import Any

import timm
import torchvision
from torch import nn


def googlenet(classes: int) -> nn.Module:
    # torchvision's ImageNet weights expect `transform_input`.
    network: nn.Module = torchvision.models.GoogLeNet(
        classes, aux_logits=False, transform_input=True, init_weights=False
    )
    return network


def from_timm(classes: int, name: str, arguments: dict[str, Any]) -> nn.Module:
    """A blueprint may come from an upload, so nothing in it may name a file or an address."""
    if name not in timm.list_models():
        raise ValueError(f"timm has no architecture “{name}”")
    for key, value in arguments.items():
        if not all(isinstance(each, int | float) for each in _as_list(value)):
            raise ValueError(f"the argument “{key}” isn't a number")
    network: nn.Module = timm.create_model(name, pretrained=False, num_classes=classes, **arguments)
    return network


def _as_list(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]

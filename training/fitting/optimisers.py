"""A recipe's optimiser, and its learning rate at each step."""

import math
from typing import Any

import timm.optim
import torch
from torch import nn

from training.recipes.design import Descent

WARM_UP = 0.1


def build(body: nn.Module, method: Descent) -> torch.optim.Optimizer:
    groups = _groups(body, method)
    if method.optimiser == "sgd":
        return torch.optim.SGD(groups, method.learning_rate, method.momentum)
    kind = torch.optim.AdamW if method.optimiser == "adamw" else torch.optim.Adam
    return kind(groups, method.learning_rate, fused=True)


def set_rate(optimiser: torch.optim.Optimizer, method: Descent, step: int, per_epoch: int) -> None:
    rate = method.learning_rate
    if method.steps_down:
        every, factor = method.steps_down
        rate *= factor ** (step // per_epoch // every)
    if method.cosine:
        done = (step + 0.5) / (method.epochs * per_epoch)
        falling = (1 + math.cos(math.pi * (done - WARM_UP) / (1 - WARM_UP))) / 2
        rate *= done / WARM_UP if done < WARM_UP else falling
    for group in optimiser.param_groups:
        group["lr"] = rate * group.get("lr_scale", 1)


def _groups(body: Any, method: Descent) -> list[dict[str, Any]]:
    if method.layer_decay:
        head = list(body.get_classifier().parameters())
        groups = timm.optim.param_groups_layer_decay(
            body, method.weight_decay, layer_decay=method.layer_decay
        )
        for group in groups:
            group["params"] = [p for p in group["params"] if all(p is not each for each in head)]
        return [*groups, {"params": head, "weight_decay": 0, "lr_scale": method.head_boost}]
    # Convolutions have four dimensions, dense layers two, and biases and norms one.
    least = 4 if method.decays_convolutions_only else 2
    parameters = list(body.parameters())
    return [
        {"params": [p for p in parameters if p.ndim >= least], "weight_decay": method.weight_decay},
        {"params": [p for p in parameters if p.ndim < least], "weight_decay": 0},
    ]

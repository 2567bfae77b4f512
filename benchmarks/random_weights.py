"""Backbone checkpoints with random weights, in the directory layout of the model hub."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inference.backbone.parts import DINOV2_BASE, DINOV2_SMALL, SIGLIP

if TYPE_CHECKING:
    from torch import Tensor

type Checkpoint = tuple[dict[str, "Tensor"], dict[str, Any]]
SIGLIP_WIDTH = 768


@dataclass(frozen=True)
class NetworkSize:
    depth: int
    dinov2_patch_size: int
    dinov2_mlp_ratio: float
    siglip_patch_size: int
    siglip_hidden_size: int


TINY = NetworkSize(2, 28, 1 / 16, 28, 24)
PUBLISHED = NetworkSize(12, 14, 4, 16, 3072)


def write_random_weights(weights_directory: Path, size: NetworkSize = TINY) -> None:
    """Write a seeded checkpoint of each backbone network into `weights_directory`."""
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(0)
    for repository, (tensors, config) in {
        DINOV2_SMALL: _create_dinov2("vit_small_patch14_dinov2", size),
        DINOV2_BASE: _create_dinov2("vit_base_patch14_dinov2", size),
        SIGLIP: _create_siglip(size),
    }.items():
        directory = weights_directory / Path(repository).name
        directory.mkdir(parents=True)
        save_file(tensors, directory / "model.safetensors")
        (directory / "config.json").write_text(json.dumps(config), encoding="utf-8")


def _create_dinov2(architecture: str, size: NetworkSize) -> Checkpoint:
    import timm

    arguments = {
        "depth": size.depth,
        "patch_size": size.dinov2_patch_size,
        "mlp_ratio": size.dinov2_mlp_ratio,
        "init_values": 0.5,
    }
    network = timm.create_model(architecture, img_size=224, **arguments)
    defaults = {"mean": [0.5] * 3, "std": [0.25] * 3, "num_classes": 0, "classifier": "head"}
    config = {"architecture": architecture, "model_args": arguments, "pretrained_cfg": defaults}
    return network.state_dict(), config


def _create_siglip(size: NetworkSize) -> Checkpoint:
    import torch

    width, patch, hidden = SIGLIP_WIDTH, size.siglip_patch_size, size.siglip_hidden_size
    block = "encoder.layers.0"
    shapes: dict[str, tuple[int, ...]] = {"embeddings.patch_embedding": (width, 3, patch, patch)}
    shapes |= {f"{block}.self_attn.{name}_proj": (width, width) for name in ("q", "k", "v", "out")}
    shapes |= {"head.attention.out_proj": (width, width)}
    for owner in (block, "head"):
        shapes |= {f"{owner}.mlp.fc1": (hidden, width), f"{owner}.mlp.fc2": (width, hidden)}
    tensors = {f"{name}.weight": torch.randn(shape) / 30 for name, shape in shapes.items()}
    norms = (f"{block}.layer_norm1", f"{block}.layer_norm2", "post_layernorm", "head.layernorm")
    tensors |= {f"{name}.weight": torch.ones(width) for name in norms}
    tensors["head.attention.in_proj_weight"] = torch.randn(3 * width, width) / 30
    tensors |= {name.replace("weight", "bias"): torch.zeros(len(t)) for name, t in tensors.items()}
    tensors |= {
        name.replace(".0.", f".{index}."): tensor.clone()
        for name, tensor in tensors.items()
        for index in range(1, size.depth)
    }
    tensors["head.probe"] = torch.randn(1, 1, width)
    tensors["embeddings.position_embedding.weight"] = torch.zeros((224 // patch) ** 2, width)
    config = {"patch_size": patch, "num_hidden_layers": size.depth, "intermediate_size": hidden}
    return {f"vision_model.{name}": t for name, t in tensors.items()}, {"vision_config": config}

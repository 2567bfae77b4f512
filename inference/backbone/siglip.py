"""SigLIP's picture half, from Google's own files, as a timm network."""

import json
from pathlib import Path

import timm
import torch
from safetensors import safe_open
from torch import Tensor

from inference.backbone.vit import Tokens

# timm's names for the sizes in config.json, which leaves out those that are the usual ones.
SIZES = {"patch_size": "patch_size", "num_hidden_layers": "depth"}
# timm's names for the layers, and the file's.
OUTER = {
    "patch_embed.proj": "embeddings.patch_embedding",
    "norm": "post_layernorm",
    "attn_pool.proj": "head.attention.out_proj",
    "attn_pool.norm": "head.layernorm",
    "attn_pool.mlp.fc1": "head.mlp.fc1",
    "attn_pool.mlp.fc2": "head.mlp.fc2",
}
IN_BLOCKS = {
    "attn.proj": "self_attn.out_proj",
    "norm1": "layer_norm1",
    "norm2": "layer_norm2",
    "mlp.fc1": "mlp.fc1",
    "mlp.fc2": "mlp.fc2",
}


def siglip(folder: Path) -> Tokens:
    config = json.loads((folder / "config.json").read_bytes())["vision_config"]
    sizes = {ours: config[theirs] for theirs, ours in SIZES.items() if theirs in config}
    if "intermediate_size" in config:
        sizes["mlp_ratio"] = config["intermediate_size"] / 768
    with torch.device("meta"):
        body = timm.create_model("vit_base_patch16_siglip_224", act_layer="gelu_tanh", **sizes)
    body.load_state_dict(_weights(folder, len(body.blocks)), assign=True)
    return Tokens(body, depths=(0.3, 0.65))


def _weights(folder: Path, depth: int) -> dict[str, Tensor]:
    with safe_open(folder / "model.safetensors", "pt") as file:

        def read(name: str) -> Tensor:
            tensor: Tensor = file.get_tensor(f"vision_model.{name}")
            return tensor

        weights = {
            "pos_embed": read("embeddings.position_embedding.weight")[None],
            "attn_pool.latent": read("head.probe"),
        }
        for kind in ("weight", "bias"):
            weights |= {f"{ours}.{kind}": read(f"{name}.{kind}") for ours, name in OUTER.items()}
            query, *rest = read(f"head.attention.in_proj_{kind}").chunk(3)
            weights |= {f"attn_pool.q.{kind}": query, f"attn_pool.kv.{kind}": torch.cat(rest)}
            for n in range(depth):
                layer = f"encoder.layers.{n}"
                for ours, name in IN_BLOCKS.items():
                    weights[f"blocks.{n}.{ours}.{kind}"] = read(f"{layer}.{name}.{kind}")
                inputs = [read(f"{layer}.self_attn.{each}_proj.{kind}") for each in "qkv"]
                weights[f"blocks.{n}.attn.qkv.{kind}"] = torch.cat(inputs)
    return weights

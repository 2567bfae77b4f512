"""A tiny DINOv2-small checkpoint that is computed by integer arithmetic.

The embeddings and the live models in the fixtures were computed with it, so it must never change.
"""

import json
import zlib

import numpy as np
from safetensors.numpy import save_file

WIDTH, DEPTH, PATCH_SIZE, HIDDEN_SIZE = 384, 2, 28, 24
# Channels repeat with this period, so the weights and the embeddings compress well.
PERIOD = 12


def compute_tensor(name, shape, scale):
    """Return values in [-scale, scale] that depend only on `name` and on their indices."""
    rows = np.arange(shape[0], dtype=np.int64)[:, None] % PERIOD
    columns = np.arange(np.prod(shape[1:], dtype=np.int64))
    # A convolution has one value for each quarter of each color channel.
    columns = 1 + (columns // (PATCH_SIZE**2 // 4) if len(shape) == 4 else columns % PERIOD)
    seed = zlib.crc32(name.encode()) % 1009
    levels = ((rows + seed) ** 2 * columns + 7 * rows * columns**2 + seed) % 17 - 8
    return (levels * scale / 8).astype(np.float32).reshape(shape)


def write_weights(weights_directory):
    """Write the checkpoint into `weights_directory`, in the layout of SKYSITE_WEIGHTS_DIR."""
    # Every embedding dimension must vary between images by much more than bfloat16's rounding
    # error, because the live model standardizes it. So the class token and the biases are small.
    tensors = {
        "cls_token": compute_tensor("cls_token", (WIDTH,), 1 / 64).reshape(1, 1, WIDTH),
        "pos_embed": np.zeros((1, (224 // PATCH_SIZE) ** 2 + 1, WIDTH), np.float32),
    }
    layer_shapes = {"patch_embed.proj": (WIDTH, 3, PATCH_SIZE, PATCH_SIZE)}
    norm_names = ["norm"]
    for block in (f"blocks.{index}" for index in range(DEPTH)):
        layer_shapes |= {
            f"{block}.attn.qkv": (3 * WIDTH, WIDTH),
            f"{block}.attn.proj": (WIDTH, WIDTH),
            f"{block}.mlp.fc1": (HIDDEN_SIZE, WIDTH),
            f"{block}.mlp.fc2": (WIDTH, HIDDEN_SIZE),
        }
        norm_names += [f"{block}.norm1", f"{block}.norm2"]
        tensors |= {f"{block}.ls{n}.gamma": np.full(WIDTH, 0.5, np.float32) for n in (1, 2)}
    for name, shape in layer_shapes.items():
        tensors[f"{name}.weight"] = compute_tensor(name, shape, 1 / 128)
        tensors[f"{name}.bias"] = compute_tensor(f"{name}.bias", shape[:1], 1 / 64)
    for name in norm_names:
        tensors[f"{name}.weight"] = np.ones(WIDTH, np.float32)
        tensors[f"{name}.bias"] = np.zeros(WIDTH, np.float32)
    config = {
        "architecture": "vit_small_patch14_dinov2",
        "model_args": {
            "depth": DEPTH,
            "patch_size": PATCH_SIZE,
            "mlp_ratio": HIDDEN_SIZE / WIDTH,
            "init_values": 0.5,
        },
        "pretrained_cfg": {
            "mean": [0.5] * 3,
            "std": [0.25] * 3,
            "num_classes": 0,
            "classifier": "head",
        },
    }
    directory = weights_directory / "vit_small_patch14_dinov2.lvd142m"
    directory.mkdir(parents=True)
    save_file(tensors, directory / "model.safetensors")
    (directory / "config.json").write_text(json.dumps(config), encoding="utf-8")

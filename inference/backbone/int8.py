"""Making DINOv2's widest layers run in 8 bits, whatever the picture.

The usual way measures each layer's range on sample pictures, and clips any that are unlike those:
a radar sweep's vector came out a third wrong. But what leaves a layer norm has a fixed length, so
once the network's axes are turned at random (Ashkboos et al. 2024, QuaRot), every number in it is
close to standard normal, and one range suits all pictures.
"""

import torch
from timm.models import VisionTransformer
from torch import Tensor, nn

# In standard deviations.
RANGE = 4.5
# The first blocks are the most delicate, so this share of them stays as it is.
SPARED = 1 / 6


class _Linear(nn.Module):
    """OpenVINO recognises this pattern, and multiplies in integers."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.step = nn.Buffer(layer.weight.abs().amax(dim=1, keepdim=True) / 127 + 1e-12)
        self.weight = nn.Buffer((layer.weight / self.step).round().to(torch.int8))
        self.bias = layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        rounded = torch.fake_quantize_per_tensor_affine(inputs, RANGE / 127, 128, 0, 255)
        return nn.functional.linear(rounded, self.weight.float() * self.step, self.bias)


@torch.no_grad()
def quantise(body: VisionTransformer) -> None:
    turn, cutter = _rotation(body.embed_dim), body.patch_embed.proj
    cutter.weight.copy_(torch.einsum("ochw,on->nchw", cutter.weight, turn))
    for tensor in (cutter.bias, body.cls_token, body.pos_embed):
        tensor.copy_(tensor @ turn)
    for number, block in enumerate(body.blocks):
        _turn_branch(turn, block.norm1, block.attn.qkv, block.attn.proj, block.ls1.gamma)
        _turn_branch(turn, block.norm2, block.mlp.fc1, block.mlp.fc2, block.ls2.gamma)
        block.ls1 = block.ls2 = nn.Identity()
        if number >= int(SPARED * len(body.blocks)):
            block.attn.qkv, block.mlp.fc1 = _Linear(block.attn.qkv), _Linear(block.mlp.fc1)
    back = nn.Linear(len(turn), len(turn), bias=False)
    back.weight.copy_(turn)
    body.norm = nn.Sequential(back, body.norm)


def _rotation(size: int) -> Tensor:
    """At random, but it leaves the all-ones direction alone, so that layer norms don't notice."""
    draws = torch.randn(2, size, size, generator=torch.Generator().manual_seed(0))
    draws[:, :, 0] = 1
    first, second = torch.linalg.qr(draws).Q
    rotation: Tensor = first @ second.T
    return rotation


def _turn_branch(
    turn: Tensor, norm: nn.LayerNorm, inward: nn.Linear, outward: nn.Linear, scale: Tensor
) -> None:
    """Scales for single axes can't be turned, so they move into the layers beside them."""
    inward.bias.add_(inward.weight @ norm.bias)
    inward.weight.copy_((inward.weight * norm.weight) @ turn)
    norm.weight = norm.bias = None  # type: ignore[assignment]
    outward.weight.copy_(turn.T @ (scale[:, None] * outward.weight))
    outward.bias.copy_((scale * outward.bias) @ turn)

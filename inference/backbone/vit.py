"""A vision transformer as a part of a backbone."""

from pathlib import Path

import timm
import torch
from torch import Tensor, nn

from inference.backbone.parts import PREPROCESSING

# The time grows with the number of patches. This side takes half as long as 224 px does.
SMALL_SIDE = 168


class Tokens(nn.Module):
    """The network's own summary of a picture, and its mean patch token in two blocks.

    An early block keeps fine texture, such as faint rain, which later ones learn to ignore.
    """

    def __init__(self, body: timm.models.VisionTransformer, depths: tuple[float, float]) -> None:
        super().__init__()
        self.body = body
        self.blocks = [round(depth * (len(body.blocks) - 1)) for depth in depths]
        self.mean, self.std = (
            nn.Buffer(torch.tensor(body.pretrained_cfg[name]).view(3, 1, 1) * 255)
            for name in ("mean", "std")
        )
        self.shrink = nn.Buffer(_resampling(PREPROCESSING.width, body.patch_embed.img_size[0]))

    def forward(self, prepared: Tensor) -> Tensor:
        scaled = (prepared.permute(0, 3, 1, 2).float() - self.mean) / self.std
        tokens, patches = self.body.forward_intermediates(
            self.shrink.T @ scaled @ self.shrink, indices=self.blocks, norm=True, output_fmt="NLC"
        )
        summary = self.body.forward_head(tokens, pre_logits=True)
        return torch.cat([summary.float(), *(each.float().mean(dim=1) for each in patches)], dim=1)


def dinov2_small(folder: Path) -> Tokens:
    return _dinov2(folder, SMALL_SIDE)


def dinov2_base(folder: Path) -> Tokens:
    return _dinov2(folder, PREPROCESSING.width)


def _dinov2(folder: Path, side: int) -> Tokens:
    body = timm.create_model(f"local-dir:{folder}", pretrained=True, img_size=side)
    return Tokens(body, depths=(0.3, 1))


def _resampling(old: int, new: int) -> Tensor:
    """Bicubic resizing as a matrix, since runtimes don't agree on how to resize."""
    rows = torch.eye(old)[None, None]
    return nn.functional.interpolate(rows, (old, new), mode="bicubic", antialias=True)[0, 0]

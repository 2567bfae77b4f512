"""A live model in torch from end to end, which ONNX can be made of."""

import torch
from torch import Tensor, nn

from inference.backbone.embedder import HeadOnBackbone
from inference.backbone.modules import build
from inference.head import CLIP, NOISE


class WholeLiveModel(nn.Module):
    def __init__(self, model: HeadOnBackbone) -> None:
        super().__init__()
        head, space = model.head, model.head.space
        self.spans, self.sharpness = space.spans(), head.sharpness
        folders = model.embedder.folders
        self.parts = nn.ModuleList(build(span.part, folders[span.part]) for span in self.spans)
        self.mean, self.scale, self.points, self.weights = (
            nn.Buffer(torch.tensor(array, dtype=torch.float32))
            for array in (space.mean, space.scale, head.points, head.weights)
        )

    def forward(self, prepared: Tensor) -> Tensor:
        pieces = []
        for module, (part, columns, factor) in zip(self.parts, self.spans, strict=True):
            scores = (module(prepared) - self.mean[columns]) / self.scale[columns]
            if part.repository:
                pieces.append(nn.functional.normalize(scores) * factor)
            else:
                pieces.append(scores.clamp(-CLIP, CLIP) * (factor / part.size**0.5))
        placed = torch.cat(pieces, dim=1)
        lengths = placed.square().sum(dim=1, keepdim=True) + self.points.square().sum(dim=1)
        scores = (2 * placed @ self.points.T - lengths).exp() @ self.weights
        return (self.sharpness * (scores / NOISE).asinh()).softmax(dim=1)

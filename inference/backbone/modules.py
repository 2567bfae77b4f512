"""Building a part as a torch module. Importing this doesn't import torch."""

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from safetensors import SafetensorError

from inference.backbone.parts import PREPROCESSING, Part

if TYPE_CHECKING:
    from torch import nn


class DamagedWeightsError(Exception):
    def __init__(self, folder: Path | None, cause: Exception) -> None:
        self.folder = folder
        super().__init__(" ".join(str(cause).split())[:200])


def build(part: Part, folder: Path | None) -> "nn.Module":
    import torch

    builder = resolve_name(part.builder)
    blank = torch.zeros(1, PREPROCESSING.height, PREPROCESSING.width, 3, dtype=torch.uint8)
    try:
        module: nn.Module = builder(folder) if folder else builder()
        if (size := module.eval().requires_grad_(False)(blank).shape[1]) != part.size:
            raise ValueError(f"they give {size} numbers, not {part.size}")
    except (SafetensorError, KeyError, OSError, RuntimeError, ValueError) as error:
        raise DamagedWeightsError(folder, error) from error
    return module

"""Running a part on a GPU, through torch."""

from collections.abc import Sequence
from pathlib import Path

import torch

from inference.backbone.modules import build
from inference.backbone.parts import Part
from inference.blueprint import Pixels
from inference.devices import fastest_dtype, in_batches
from inference.head import Floats


class OnGpu:
    def __init__(self, part: Part, folder: Path | None, device: torch.device) -> None:
        self._module, self._device = build(part, folder).to(device), device
        self._dtype = fastest_dtype(device) if part.repository else torch.float32

    def __call__(self, prepared: Sequence[Pixels]) -> Floats:
        with torch.autocast(self._device.type, self._dtype, enabled=self._dtype != torch.float32):
            return in_batches(self._module, prepared, self._device)

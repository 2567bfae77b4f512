"""A backbone at work, on the best device that the machine has, and a head that sits on it."""

import ctypes
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inference.backbone.parts import PREPROCESSING, Part
from inference.blueprint import Pixels
from inference.head import Floats, Head, Judgement

Runner = Callable[[Sequence[Pixels]], Floats]


@cache
def has_gpu() -> bool:
    """Without NVIDIA's driver there is no need to import torch, which takes seconds."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    from inference.devices import best_device

    return best_device().type == "cuda"


@cache
def runner(part: Part, folder: Path | None, cache_dir: Path) -> Runner:
    if has_gpu():
        from inference.backbone.gpu import OnGpu
        from inference.devices import best_device

        return OnGpu(part, folder, best_device())
    from inference.backbone.cpu import OnCpu

    return OnCpu(part, folder, cache_dir)


class Embedder:
    """Several threads may use it at once."""

    def __init__(self, folders: dict[Part, Path | None], cache_dir: Path) -> None:
        self.folders = folders
        self._runners = [runner(part, folder, cache_dir) for part, folder in folders.items()]

    def embed(self, prepared: Sequence[Pixels]) -> NDArray[np.float16]:
        return np.concatenate([run(prepared) for run in self._runners], axis=1).astype(np.float16)


@dataclass(frozen=True)
class HeadOnBackbone:
    """A live model as a classifier of pictures."""

    head: Head
    embedder: Embedder
    preprocessing = PREPROCESSING

    @property
    def classes(self) -> list[str]:
        return self.head.classes

    def judge(self, prepared: Sequence[Pixels]) -> Judgement:
        return self.head.judge(self.embedder.embed(prepared))

    def probabilities(self, prepared: Sequence[Pixels]) -> Floats:
        return self.judge(prepared).chances

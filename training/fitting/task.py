"""What a fit is given, and what it tells of its progress."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inference.blueprint import Pixels
from labeling.errors import RemediableError
from training.calibration import Integers


class FitError(RemediableError):
    """The fit failed."""


@dataclass(frozen=True)
class Point:
    """An epoch's place on the curves."""

    epoch: int
    loss: float
    accuracy: float
    validation_loss: float
    validation_accuracy: float


@dataclass(frozen=True)
class Progress:
    step: int
    steps: int
    curve: list[Point]
    # A checkpoint that has just been written, and is now the listener's to keep.
    checkpoint: Path | None = None


@dataclass(frozen=True)
class Task:
    classes: list[str]
    # The prepared pictures, which may be a file on disk, and each one's class by number.
    pixels: Pixels
    targets: Integers
    # Rows that aren't learnt from, but stop the fit and calibrate it.
    validating: NDArray[np.bool_]
    seed: int
    weights_dir: Path
    report: Callable[[Progress], None] = lambda progress: None
    # Where checkpoints are written, the least time between two, and one to go on from.
    checkpoints: Path | None = None
    checkpoint_seconds: float = 0
    resume_from: Path | None = None

    @property
    def training_rows(self) -> Integers:
        return np.flatnonzero(~self.validating)

    @property
    def validation_rows(self) -> Integers:
        return np.flatnonzero(self.validating)

    def chunks(self, rows: Integers, size: int) -> Iterator[Pixels]:
        return (self.pixels[rows[start : start + size]] for start in range(0, len(rows), size))


def out_of_patience(curve: list[Point], patience: int) -> bool:
    return 0 < patience <= curve[-1].epoch - best_of(curve).epoch


def best_of(curve: list[Point]) -> Point:
    """The epoch whose weights are kept."""
    return min(curve, key=lambda point: point.validation_loss)

"""What travels with a network's weights: how to build it, and how to prepare its pictures."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]
# Left, top, right and bottom, as shares of a picture's size.
Box = tuple[float, float, float, float]
WHOLE = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class Preprocessing:
    """The steps that come before the network. All later ones are inside it, and so in its ONNX."""

    width: int
    height: int
    # The part of the picture that is kept, unless its source has a region.
    box: Box = WHOLE

    @property
    def decode_side(self) -> int:
        """A JPEG may be decoded at a reduced size, down to this."""
        left, top, right, bottom = self.box
        return max(256, round(self.width / (right - left)), round(self.height / (bottom - top)))

    def apply(self, pixels: Image.Image) -> Pixels:
        left, top, right, bottom = self.box
        width, height = pixels.size
        box = (left * width, top * height, right * width, bottom * height)
        size = (self.width, self.height)
        return np.asarray(pixels.resize(size, Image.Resampling.BICUBIC, box, reducing_gap=3))


@dataclass(frozen=True)
class Blueprint:
    # A key of `networks.ARCHITECTURES`, and the arguments for it.
    architecture: str
    preprocessing: Preprocessing
    options: dict[str, Any] = field(default_factory=dict)
    # The network looks at a square of this side: in training anywhere, and later in the centre.
    crop: int | None = None

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Blueprint":
        steps = data["preprocessing"]
        preprocessing = Preprocessing(steps["width"], steps["height"], tuple(steps["box"]))
        return cls(data["architecture"], preprocessing, data["options"], data["crop"])

    @property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns of a prepared picture that the network looks at."""
        height, width = self.preprocessing.height, self.preprocessing.width
        rows, columns = self.crop or height, self.crop or width
        top, left = (height - rows) // 2, (width - columns) // 2
        return slice(top, top + rows), slice(left, left + columns)

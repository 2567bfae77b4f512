"""What a recipe makes of its settings: a network to build, and a way to fit it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from inference.blueprint import Blueprint
from training.recipes.settings import Settings

# The pretrained weights that come from torchvision. All others are timm's, on the model hub.
GOOGLENET = "googlenet"


@dataclass(frozen=True)
class Augmentation:
    """Random changes to a training picture, in this order. Each is off by default."""

    # One of five squares of this side: a corner, or the centre.
    five_crops: int | None = None
    # A box of at least this share of the area, stretched to fill the picture.
    least_area: float = 1
    degrees: float = 0
    # As a share of the side.
    shift: float = 0
    zoom: float = 0
    flip_across: bool = False
    flip_down: bool = False
    # Of brightness, contrast and saturation. Hue moves a tenth as far.
    colour: float = 0


@dataclass(frozen=True)
class Descent:
    """Gradient descent on the cross-entropy."""

    epochs: int
    batch_size: int
    optimiser: Literal["sgd", "adam", "adamw"]
    learning_rate: float
    # None for pictures just as the network will see them later.
    augmentation: Augmentation | None
    momentum: float = 0.9
    weight_decay: float = 0
    decays_convolutions_only: bool = False
    # The rate is multiplied by a factor every so many epochs.
    steps_down: tuple[int, float] | None = None
    # The rate warms up, and then falls along a cosine.
    cosine: bool = False
    # Each layer learns this many times as fast as the one after it.
    layer_decay: float | None = None
    # The new last layer learns this many times as fast as the rate says.
    head_boost: float = 1
    smoothing: float = 0
    # Every class is drawn equally often.
    balance: bool = False
    patience: int = 0
    # A small set is gone through again within an epoch, until it has filled this many batches.
    least_batches: int = 1


@dataclass(frozen=True)
class ConjugateGradient:
    """Scaled conjugate gradient on the squared error, for each of a classifier's networks."""

    epochs: int
    goal: float
    targets: tuple[float, float]
    patience: int


@dataclass(frozen=True)
class Components:
    """Principal components of the raw pixels, and then a classical classifier."""

    components: int
    neighbours: int = 0
    penalty: float = 0


@dataclass(frozen=True)
class Design:
    # Fitting completes its options, from the data or the pretrained weights.
    blueprint: Blueprint
    method: Descent | ConjugateGradient | Components
    # GOOGLENET or a repository on the model hub. Empty for random weights.
    pretrained: str = ""
    # The new last layer starts at zero, since a random one sends noise into the pretrained ones.
    blank_head: bool = False


@dataclass(frozen=True)
class Recipe:
    key: str
    title: str
    summary: str
    settings: type[Settings]
    design: Callable[[Any], Design]
    # The paper's authors, and the built-in scheme that has its classes.
    paper: str = ""
    scheme: str = ""

    def design_for(self, settings: dict[str, Any]) -> Design:
        return self.design(self.settings(**settings))

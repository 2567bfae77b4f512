"""Liu Fang et al.: a ten-layer network that screens out abnormal radar echo."""

from dataclasses import dataclass

from inference.blueprint import Blueprint, Preprocessing
from training.recipes import settings as usual
from training.recipes.design import Augmentation, Descent, Design, Recipe
from training.recipes.settings import gettext_noop

RESIZED, CROP = 256, 160


@dataclass(frozen=True)
class Settings(usual.Settings):
    augment: bool = usual.augment()
    # The paper's 100 iterations, read as passes over the images.
    epochs: int = usual.epochs(100)
    patience: int = usual.patience(0)
    batch_size: int = usual.batch_size(32)
    learning_rate: float = usual.learning_rate(1e-4, ours=True)
    weight_decay: float = usual.weight_decay(1e-4)
    hidden: int = usual.hidden(128)
    dropout: float = usual.dropout(0.5)


def design(given: Settings) -> Design:
    options = {"side": CROP, "hidden": given.hidden, "dropout": given.dropout}
    changes = Augmentation(degrees=180, shift=0.05, flip_across=True)
    method = Descent(
        given.epochs,
        given.batch_size,
        "adam",
        given.learning_rate,
        changes if given.augment else None,
        weight_decay=given.weight_decay,
        decays_convolutions_only=True,
        patience=given.patience,
    )
    return Design(Blueprint("radar", Preprocessing(RESIZED, RESIZED), options, CROP), method)


RECIPE = Recipe(
    "radar-cnn",
    gettext_noop("Radar network"),
    gettext_noop("Four small convolutions, trained from scratch on the middle of a sweep."),
    Settings,
    design,
    paper="Liu Fang et al.",
    scheme="radar",
)

"""Cui Shun et al.: a small convolutional network for all-sky frames."""

from dataclasses import dataclass

from inference.blueprint import Blueprint, Preprocessing
from training.recipes import settings as usual
from training.recipes.design import Augmentation, Descent, Design, Recipe
from training.recipes.settings import gettext_noop, setting

# The paper takes five 700x550 crops of an 800x625 region, resizes each to 128, and crops 100.
# Resizing the region first, so that those crops come out at 128, gives the same pictures.
RESIZED, CROP = 128, 100
WIDTH, HEIGHT = round(RESIZED * 800 / 700), round(RESIZED * 625 / 550)


@dataclass(frozen=True)
class Settings(usual.Settings):
    # For a source with no region. The paper's first camera keeps 800x625 of 1000x625.
    region_width: float = setting(
        0.8, gettext_noop("Central share of the width that counts"), within=(0.25, 1)
    )
    region_height: float = setting(
        1.0, gettext_noop("Central share of the height that counts"), within=(0.25, 1)
    )
    balance: bool = setting(True, gettext_noop("Balance the classes"))
    augment: bool = usual.augment()
    epochs: int = usual.epochs(220)
    patience: int = usual.patience(50)
    batch_size: int = usual.batch_size(32, ours=True)
    learning_rate: float = usual.learning_rate(3e-4, ours=True)
    channels: int = setting(
        32, gettext_noop("Channels of the first block"), within=(4, 128), ours=True
    )
    hidden: int = usual.hidden(128)
    dropout: float = usual.dropout(0.3)


def design(given: Settings) -> Design:
    left, top = (1 - given.region_width) / 2, (1 - given.region_height) / 2
    preprocessing = Preprocessing(WIDTH, HEIGHT, (left, top, 1 - left, 1 - top))
    options = {name: getattr(given, name) for name in ("channels", "hidden", "dropout")}
    changes = Augmentation(five_crops=RESIZED, flip_across=True, flip_down=True, colour=0.2)
    method = Descent(
        given.epochs,
        given.batch_size,
        "adam",
        given.learning_rate,
        changes if given.augment else None,
        balance=given.balance,
        patience=given.patience,
    )
    return Design(Blueprint("all-sky", preprocessing, options | {"side": CROP}, CROP), method)


RECIPE = Recipe(
    "all-sky-cnn",
    gettext_noop("All-sky network"),
    gettext_noop("Two convolutional blocks, trained from scratch on the middle of the frame."),
    Settings,
    design,
    paper="Cui Shun et al.",
    scheme="all-sky",
)

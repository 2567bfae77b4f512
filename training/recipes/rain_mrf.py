"""Lin et al. 2023, doi:10.3788/LOP212668. Our copy ends before the training settings."""

from dataclasses import dataclass

from inference.blueprint import Blueprint, Preprocessing
from training.recipes import settings as usual
from training.recipes.design import Augmentation, Descent, Design, Recipe
from training.recipes.settings import gettext_noop, setting


@dataclass(frozen=True)
class Settings(usual.Settings):
    backbone: str = setting(
        "resnet18", gettext_noop("Backbone"), choices=("resnet18", "resnet50", "densenet121")
    )
    encoder: bool = setting(True, gettext_noop("With the encoder"))
    decoder: bool = setting(True, gettext_noop("With the decoder"))
    side: int = usual.side(160, least=64)
    augment: bool = usual.augment()
    epochs: int = usual.epochs(30, ours=True)
    patience: int = usual.patience(0)
    batch_size: int = usual.batch_size(16, ours=True)
    learning_rate: float = usual.learning_rate(1e-3, ours=True)
    weight_decay: float = usual.weight_decay(0.05)


def design(given: Settings) -> Design:
    # The network sees a crop of a larger picture, since shrinking wipes out thin streaks.
    whole = given.side * 7 // 5
    options = {name: getattr(given, name) for name in ("backbone", "encoder", "decoder")}
    method = Descent(
        given.epochs,
        given.batch_size,
        "adamw",
        given.learning_rate,
        # Rain falls downwards, so there is no other flip and no rotation.
        Augmentation(flip_across=True) if given.augment else None,
        weight_decay=given.weight_decay,
        cosine=True,
        patience=given.patience,
    )
    return Design(Blueprint("mrf", Preprocessing(whole, whole), options, given.side), method)


RECIPE = Recipe(
    "rain-mrf",
    gettext_noop("Rain network"),
    gettext_noop("A multi-receptive-field encoder and decoder before a ResNet or a DenseNet."),
    Settings,
    design,
    paper="Lin et al. 2023",
    scheme="rain",
)

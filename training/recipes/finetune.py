"""Any of timm's pretrained networks, fine-tuned whole with a present-day schedule."""

from dataclasses import dataclass

from inference.backbone.parts import DINOV2_SMALL
from inference.blueprint import Blueprint, Preprocessing
from inference.weights import timm_repository
from training.recipes import settings as usual
from training.recipes.design import Augmentation, Descent, Design, Recipe
from training.recipes.settings import gettext_noop, setting


@dataclass(frozen=True)
class Settings(usual.Settings):
    backbone: str = setting(
        DINOV2_SMALL,
        gettext_noop("Backbone: a name from timm, such as convnext_tiny.fb_in22k"),
        pattern=usual.TIMM_NAME,
        ours=True,
    )
    side: int = usual.side(224, least=32)
    any_way_up: bool = setting(
        False, gettext_noop("The pictures have no top or bottom (all-sky, radar)"), ours=True
    )
    epochs: int = usual.epochs(10, ours=True)
    patience: int = usual.patience(0)
    batch_size: int = usual.batch_size(16, ours=True)
    learning_rate: float = usual.learning_rate(5e-5, ours=True)
    layer_decay: float = setting(
        0.8, gettext_noop("Each layer's rate over the next one's"), within=(0.1, 1), ours=True
    )
    weight_decay: float = usual.weight_decay(0.05)


def design(given: Settings) -> Design:
    # Colours stay as they are, since brightness and hue tell many skies apart.
    changes = Augmentation(least_area=0.5, flip_across=True, flip_down=given.any_way_up)
    method = Descent(
        given.epochs,
        given.batch_size,
        "adamw",
        given.learning_rate,
        changes,
        weight_decay=given.weight_decay,
        cosine=True,
        layer_decay=given.layer_decay,
        head_boost=20,
        smoothing=0.1,
        patience=given.patience,
        least_batches=8,
    )
    blueprint = Blueprint("timm", Preprocessing(given.side, given.side))
    return Design(blueprint, method, timm_repository(given.backbone), blank_head=True)


RECIPE = Recipe(
    "finetune",
    gettext_noop("Modern fine-tune"),
    gettext_noop("Trains a whole pretrained network. It is the likeliest to beat the live model."),
    Settings,
    design,
)

"""Zhang and Yan 2020, doi:10.1051/jnwpu/20203840740: an ImageNet network, fine-tuned."""

from dataclasses import dataclass

from inference.blueprint import Blueprint, Preprocessing
from inference.weights import timm_repository
from training.recipes import settings as usual
from training.recipes.design import GOOGLENET, Augmentation, Descent, Design, Recipe
from training.recipes.settings import gettext_noop, setting

SIDE = 224
# torchvision's weights, like the paper's. Later ones, trained another way, barely move at its rate.
BACKBONES = {
    "googlenet": GOOGLENET,
    "vgg16": "timm/vgg16.tv_in1k",
    "resnet18": "timm/resnet18.tv_in1k",
}


@dataclass(frozen=True)
class Settings(usual.Settings):
    backbone: str = setting(
        "googlenet",
        gettext_noop("Backbone: googlenet, vgg16, resnet18 or a name from timm"),
        pattern=usual.TIMM_NAME,
    )
    ground: float = setting(
        0.1, gettext_noop("Share of the height to cut off the bottom"), within=(0, 0.75), ours=True
    )
    epochs: int = usual.epochs(5)
    # The paper's epoch is five batches, which at this size is one pass over its 102 images.
    batch_size: int = usual.batch_size(20, ours=True)
    learning_rate: float = usual.learning_rate(3e-4)
    augment: bool = usual.augment()


def design(given: Settings) -> Design:
    preprocessing = Preprocessing(SIDE, SIDE, (0, 0, 1, 1 - given.ground))
    architecture = "googlenet" if given.backbone == "googlenet" else "timm"
    changes = Augmentation(flip_across=True, shift=30 / SIDE, zoom=0.1)
    method = Descent(
        given.epochs,
        given.batch_size,
        "sgd",
        given.learning_rate,
        changes if given.augment else None,
        steps_down=(2, 0.2),
        least_batches=5,
    )
    weights = BACKBONES.get(given.backbone) or timm_repository(given.backbone)
    return Design(Blueprint(architecture, preprocessing), method, weights)


RECIPE = Recipe(
    "googlenet",
    gettext_noop("GoogLeNet, fine-tuned"),
    gettext_noop("An ImageNet network with a new last layer, for cloud genera."),
    Settings,
    design,
    paper="Zhang and Yan 2020",
    scheme="cloud-6",
)

"""Li Hanguang and Wang Qi: Gabor texture features, and a "gyro" of small networks."""

from dataclasses import dataclass

from inference.blueprint import Blueprint, Preprocessing
from training.recipes import settings as usual
from training.recipes.design import ConjugateGradient, Design, Recipe
from training.recipes.settings import gettext_noop, setting

HEIGHT, WIDTH = 18, 27
# For an image of another class (our choice), and for one of the network's own.
TARGETS = (0.1, 0.9)


@dataclass(frozen=True)
class Settings(usual.Settings):
    scales: int = setting(5, gettext_noop("Scales"), within=(1, 12))
    orientations: int = setting(8, gettext_noop("Orientations"), within=(1, 16))
    gyro: bool = setting(True, gettext_noop("One network for each class"))
    hidden: int = usual.hidden(12)
    goal: float = setting(0.001, gettext_noop("Error at which to stop"), within=(0, 1))
    epochs: int = usual.epochs(1000, ours=True)
    patience: int = usual.patience(100)


def design(given: Settings) -> Design:
    options = {name: getattr(given, name) for name in ("scales", "orientations", "hidden", "gyro")}
    blueprint = Blueprint(
        "gabor", Preprocessing(WIDTH, HEIGHT), options | {"height": HEIGHT, "width": WIDTH}
    )
    return Design(blueprint, ConjugateGradient(given.epochs, given.goal, TARGETS, given.patience))


RECIPE = Recipe(
    "gabor-gyro",
    gettext_noop("Gabor wavelets and gyro"),
    gettext_noop("The texture of a tiny grey picture, and one small network for each class."),
    Settings,
    design,
    paper="Li Hanguang and Wang Qi",
    scheme="cloud-5",
)

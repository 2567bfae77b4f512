"""The baselines of Zhang and Yan 2020: principal components of raw pixels, then kNN or an SVM."""

from dataclasses import dataclass

from inference.blueprint import Blueprint, Preprocessing
from training.recipes import settings as usual
from training.recipes.design import Components, Design, Recipe
from training.recipes.settings import gettext_noop, setting

PAPER = "Zhang and Yan 2020"


@dataclass(frozen=True)
class Settings(usual.Settings):
    components: int = setting(128, gettext_noop("Principal components"), within=(1, 1024))
    side: int = usual.side(64, least=8, most=224)


@dataclass(frozen=True)
class KnnSettings(Settings):
    neighbours: int = setting(5, gettext_noop("Neighbours"), within=(1, 100), ours=True)


@dataclass(frozen=True)
class SvmSettings(Settings):
    penalty: float = setting(1.0, gettext_noop("Penalty (C)"), within=(1e-3, 1e4), ours=True)


def design_knn(given: KnnSettings) -> Design:
    blueprint = Blueprint("pca-knn", Preprocessing(given.side, given.side))
    return Design(blueprint, Components(given.components, neighbours=given.neighbours))


def design_svm(given: SvmSettings) -> Design:
    blueprint = Blueprint("pca-svm", Preprocessing(given.side, given.side))
    return Design(blueprint, Components(given.components, penalty=given.penalty))


KNN = Recipe(
    "pca-knn",
    gettext_noop("PCA and nearest neighbours"),
    gettext_noop("A baseline: the most similar training images vote, by their raw pixels."),
    KnnSettings,
    design_knn,
    paper=PAPER,
)
SVM = Recipe(
    "pca-svm",
    gettext_noop("PCA and a support vector machine"),
    gettext_noop("A baseline: a support vector machine on raw pixels."),
    SvmSettings,
    design_svm,
    paper=PAPER,
)

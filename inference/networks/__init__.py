"""The table of architectures. Each takes a number of classes and a blueprint's options."""

from collections.abc import Callable

from torch import nn

from inference.networks import classical, gabor, mrf, pretrained, shallow

ARCHITECTURES: dict[str, Callable[..., nn.Module]] = {
    "googlenet": pretrained.googlenet,
    "timm": pretrained.from_timm,
    "gabor": gabor.GaborClassifier,
    "all-sky": shallow.all_sky,
    "mrf": mrf.RainNetwork,
    "radar": shallow.radar,
    "pca-knn": classical.NearestNeighbours,
    "pca-svm": classical.SupportVectors,
}
